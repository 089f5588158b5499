import type { Button, HostCalls, ToHost } from "../src/chat/bridge";
import { button } from "./dom";

export const page = acquireVsCodeApi<{ drafts?: Record<string, string> }>();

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

export function link({ title, command, argument }: Button): HTMLElement {
  // The second half of a double click would do it twice.
  const made = button("link", "", () => undefined, title);
  made.onclick = ({ detail }) => detail > 1 || tell("command", command, argument);
  return made;
}
