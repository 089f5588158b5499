import * as vscode from "vscode";

import type { Approvals } from "../editing/approvals";
import type { CommandTable } from "../ui";
import type { Chats } from "./chats";
import type { Conversation } from "./conversation";
import type { ChatView } from "./view";

/** What the user can do with the turn and the session on screen. */
export function chatCommands(chats: Chats, view: ChatView, approvals: Approvals): CommandTable {
  async function inSession(
    work: (conversation: Conversation, sessionId: string) => Promise<unknown>,
  ): Promise<void> {
    const { conversation, sessionId } = chats.started();
    await view.reveal();
    await work(conversation, sessionId);
  }

  return {
    focusChat: () => view.focus(),
    cancel: () => chats.all.forEach((conversation) => conversation.stop()),
    resumeTurn: () => chats.turnTo().resume(),
    acceptPlan: () => chats.turnTo().acceptPlan(),
    reloadSession: () => chats.turnTo().reload(),
    openFolder: () => vscode.commands.executeCommand("vscode.openFolder"),

    accept(uri?: vscode.Uri) {
      const question = approvals.find(uri);
      if (question) Object.assign(question, { byKey: !uri }).answer({ decision: "once" });
    },
    async reject(uri?: vscode.Uri) {
      const question = approvals.find(uri);
      if (question) await approvals.rejectWithReason(question);
    },

    review: () =>
      inSession(async ({ server, timeline }, sessionId) => {
        const { commits, message } = await server.runLong("Reviewing the session", "review", { sessionId });
        if (!commits.length) timeline.note("book", message);
      }),
    compact: () =>
      inSession(async ({ server }, sessionId) => server.runLong("Compacting", "compact", { sessionId })),
  };
}
