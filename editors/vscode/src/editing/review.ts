import { basename } from "node:path";

import * as vscode from "vscode";

import type { Chats } from "../chat/chats";
import type { Conversation, Scope } from "../chat/conversation";
import { counted } from "../format";
import type { Commands, FileLocation } from "../protocol";
import { uriOf } from "../server/paths";
import { atLine, type CommandTable, openFile, pick, tell } from "../ui";
import { withoutSaveConflicts } from "./conflicts";
import { isNewSide, type Previews } from "./previews";

type File = Commands["changes"]["result"][number];

/** What an open diff shows. */
interface Review {
  conversation: Conversation;
  scope: Scope;
  files: File[];
  /** The diff is of this file alone. */
  only?: string;
}

/** Seeing what a turn or a session changed, and reverting a part of it. */
export function reviewCommands(chats: Chats, previews: Previews): CommandTable {
  async function show({ conversation, scope, only }: Omit<Review, "files">, line?: number): Promise<boolean> {
    const all = await conversation.changes(scope);
    const files = all.filter((file) => !only || file.path === only || file.absolutePath === only);
    if (!files.length) return false;
    const span = scope.wholeSession ? "session" : "turn";
    const title = only ? `${basename(only)} (${span})` : `Changes of the ${span}`;
    // Which turn is the latest can change while the diff is open.
    const fixed = scope.wholeSession ? scope : { messageId: files[0]?.messageId };
    const review: Review = { conversation, scope: fixed, files, only };
    await previews.showDiff("nightdesk-turn", title, files.map(readable), review, atLine(line));
    return true;
  }

  async function showAll(scope: Scope): Promise<void> {
    if (!(await show({ conversation: chats.turnTo(), scope }))) tell("There is no change to show.");
  }

  async function revert(
    { conversation, scope }: Omit<Review, "files">,
    path: string,
    hunk?: string,
  ): Promise<void> {
    const { server, sessionId, timeline } = conversation;
    const { message } = await withoutSaveConflicts(() =>
      server.run("changes.revert", { ...scope, sessionId, path, hunk }),
    );
    timeline.note("discard", message);
    await conversation.refreshSummaries([path]);
  }

  /** Reverts in the diff whose button was pressed, and shows what is left of it. */
  async function revertInDiff(uri: vscode.Uri | undefined, byHunk: boolean): Promise<void> {
    const review = previews.about(uri) as Review;
    const editor = vscode.window.activeTextEditor;
    const at = editor && previews.about(editor.document.uri) === review ? editor : undefined;
    const file =
      review.files.find(({ path }) => `/${path}` === at?.document.uri.path) ?? (await pickFile(review.files));
    const line = at && isNewSide(at.document.uri) ? at.selection.active.line + 1 : 0;
    await revert(review, file.path, byHunk ? await hunkAt(file, line) : undefined);
    await previews.close((about) => about === review);
    await show(review, line);
  }

  return {
    showTurnChanges: (scope?: Scope) => showAll({ messageId: scope?.messageId }),
    showSessionChanges: () => showAll({ wholeSession: true }),
    revertHunk: (uri?: vscode.Uri) => revertInDiff(uri, true),
    revertFile: (uri?: vscode.Uri) => revertInDiff(uri, false),
    revertTurnFile: ({ path, messageId }: { path: string } & Scope) =>
      revert({ conversation: chats.turnTo(), scope: { messageId } }, path),

    /** `index` is that of a row in the chat. An edit that is no longer in its turn's diff opens the file. */
    async showEdit({ path, line, index }: FileLocation & { index: number }) {
      const conversation = chats.turnTo();
      const scope = { messageId: conversation.timeline.turnAt(index) };
      if (!(await show({ conversation, scope, only: path }, line).catch(() => false)))
        await openFile(uriOf(conversation.server, path).fsPath, line);
    },
  };
}

/** A binary or huge file has no texts, and its `diff` says so. */
function readable(file: File): File {
  return file.before === null && file.after === null ? { ...file, after: file.diff } : file;
}

async function pickFile(files: File[]): Promise<File> {
  const items = files.map((file) => ({ label: file.path, file }));
  return files.length === 1 && files[0] ? files[0] : (await pick(items, { placeHolder: "Which file?" })).file;
}

async function hunkAt({ hunks, after }: File, line: number): Promise<string | undefined> {
  const here = hunks.find(
    ({ startLine, endLine }) => startLine <= line && line <= Math.max(startLine, endLine),
  );
  if (here || hunks.length < 2) return (here ?? hunks[0])?.id;
  const lines = after?.split(/\r\n?|\n/) ?? [];
  const items = hunks.map(({ id, startLine, added, removed }) => ({
    label: `Line ${startLine}`,
    description: `${counted(added, "line")} added, ${removed} removed`,
    detail: lines[startLine - 1],
    id,
  }));
  return (await pick(items, { placeHolder: "Which change?" })).id;
}
