import { stat } from "node:fs/promises";
import { resolve } from "node:path";

import type { Approvals } from "../editing/approvals";
import { isInside } from "../server/paths";
import { openFile, runCommand } from "../ui";
import type { HostCalls } from "./bridge";
import type { Chats } from "./chats";

export function hostCalls(chats: Chats, approvals: Approvals): Omit<HostCalls, "ready"> {
  const question = (id: number) => approvals.questions.find((each) => each.id === id);
  return {
    send: (prompt, images, withPlace) =>
      void chats.turnTo().sendAbout(withPlace ? chats.place : undefined, { prompt, images }),
    stop: () => chats.current?.stop(),
    complete: async (word) => (await chats.current?.server.run("complete", { word }).catch(() => [])) ?? [],
    isFile: async (mention) => (await locate(chats, mention)) !== undefined,
    async open(mention) {
      const found = await locate(chats, mention);
      if (found) await openFile(found.path, found.line);
    },
    answer: (id, decision) => question(id)?.answer(decision),
    tick: (id, files) => void Object.assign(question(id) ?? {}, { files }),
    goToSession(id) {
      const found = question(id);
      if (found) chats.open(found.server, found.request.sessionId);
    },
    async preview(id) {
      const found = question(id);
      if (found) await approvals.preview(found, true);
    },
    async command(name, argument) {
      await runCommand(name, { ...argument, server: chats.current?.server });
    },
  };
}

/** Reads `path`, `path:line` or `path#Lline`. A model wrote it, so nothing outside the folder is even looked at. */
async function locate(chats: Chats, mention: string): Promise<{ path: string; line?: number } | undefined> {
  const root = chats.current?.server.folder.uri.fsPath;
  const [, name, line] = /^(.+?)(?:(?::|#L)(\d+)(?:[-:]L?\d+)?)?$/.exec(mention) ?? [];
  if (!root || !name) return undefined;
  const path = resolve(root, name);
  if (!isInside(path, root)) return undefined;
  const found = await stat(path).catch(() => undefined);
  return found?.isFile() ? { path, line: Number(line) || undefined } : undefined;
}
