import type { HostCalls, ToHost } from "../src/chat/bridge";

export const page = acquireVsCodeApi<{ draft: string }>();

const waiting = new Map<number, (value: never) => void>();
let lastId = 0;

export function ask<M extends keyof HostCalls>(
  method: M,
  ...given: Parameters<HostCalls[M]>
): Promise<Awaited<ReturnType<HostCalls[M]>>> {
  const id = ++lastId;
  page.postMessage({ id, method, given } satisfies ToHost);
  return new Promise((resolve) => waiting.set(id, resolve));
}

/** For a call whose result is of no use. The extension shows its failure. */
export function tell<M extends keyof HostCalls>(method: M, ...given: Parameters<HostCalls[M]>): void {
  void ask(method, ...given);
}

export function settle(id: number, value: unknown): void {
  waiting.get(id)?.(value as never);
  waiting.delete(id);
}
