import * as vscode from "vscode";

import type { Chats } from "../chat/chats";
import type { Previews } from "../editing/previews";
import type { Servers } from "../server/servers";
import { type CommandTable, given, openFile, runCommand } from "../ui";
import { type Change, provenance } from "./nodes";

const STATUS_MS = 5_000;

export function changeCommands(servers: Servers, previews: Previews, chats: Chats): CommandTable {
  /** The buttons of a diff editor pass its URI. */
  const changeOf = (source: Change | vscode.Uri) =>
    source instanceof vscode.Uri ? (previews.about(source) as Change) : source;

  async function showChange(change: Change): Promise<void> {
    const { entry, files } = await change.server.run("skills.diff", { target: change.commit });
    const title = `${entry.names.join(", ") || "Skills"} (${change.proposal ? "proposed" : entry.commit.slice(0, 8)})`;
    await previews.showDiff(
      change.proposal ? "nightdesk-proposal" : "nightdesk-commit",
      title,
      files,
      change,
    );
  }

  function ruling(name: "skills.revert" | "skills.accept" | "skills.reject", word: string) {
    return async (source: Change | vscode.Uri) => {
      const change = changeOf(source);
      const { message } = await change.server.run(name, { target: change.commit });
      for (const { timeline } of chats.all) timeline.rule(change.commit, word);
      vscode.window.setStatusBarMessage(message, STATUS_MS);
      await runCommand("refresh");
      await previews.close(change);
    };
  }

  return {
    showChange,
    revertChange: ruling("skills.revert", "Reverted"),
    acceptProposal: ruling("skills.accept", "Accepted"),
    rejectProposal: ruling("skills.reject", "Rejected"),

    async openEvidence(source: Change | vscode.Uri) {
      const { server, commit } = changeOf(source);
      const { sessionId, messageId, quote } = (await server.run("skills.diff", { target: commit })).entry;
      if (!sessionId) throw new Error("This change did not come from a conversation.");
      const { path, line } = await server.run("sessions.locate", {
        sessionId,
        messageId: messageId || null,
        query: quote,
      });
      await openFile(path, line);
    },

    async skillHistory() {
      const server = await servers.pick();
      const items = (await server.run("skills.log", { limit: 500 })).map((entry) => ({
        label: entry.subject,
        description: provenance(entry),
        detail: entry.quote && `“${entry.quote}”`,
        commit: entry.commit,
      }));
      const placeHolder = items.length ? "Pick a change to see its diff" : "Nothing has been learned yet";
      const { commit } = await given(
        vscode.window.showQuickPick(items, { title: "Skill History", placeHolder, matchOnDetail: true }),
      );
      await showChange({ server, commit, proposal: false });
    },
  };
}
