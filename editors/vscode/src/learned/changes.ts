import * as vscode from "vscode";

import type { Chats } from "../chat/chats";
import type { Previews } from "../editing/previews";
import type { Servers } from "../server/servers";
import { type CommandTable, openFile, pick, runCommand, withoutIcons } from "../ui";
import { type Change, provenance } from "./nodes";

const STATUS_MS = 5_000;

type Source = Change | vscode.Uri | undefined;

export function changeCommands(servers: Servers, previews: Previews, chats: Chats): CommandTable {
  /** The buttons of a diff editor pass its URI. The palette passes nothing, and so does a row that was just redrawn. */
  async function changeOf(source: Source, title: string, proposal = false): Promise<Change> {
    if (source) return source instanceof vscode.Uri ? (previews.about(source) as Change) : source;
    const server = await servers.pick(servers.byStore);
    const entries = await (proposal
      ? server.run("skills.proposals", {})
      : server.run("skills.log", { limit: 500 }));
    const items = entries.map((entry) => ({
      label: entry.subject,
      description: provenance(entry),
      detail: entry.doubts.join(" ") || (entry.quote && `“${entry.quote}”`),
      commit: entry.commit,
    }));
    const placeHolder = items.length ? "Which change?" : "There is none yet";
    return {
      server,
      proposal,
      commit: (await pick(items, { title, placeHolder, matchOnDetail: true })).commit,
    };
  }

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

  function decide(
    name: "skills.revert" | "skills.accept" | "skills.reject",
    title: string,
    decision: string,
  ) {
    return async (source: Source) => {
      const { server, commit } = await changeOf(source, title, name !== "skills.revert");
      const { message } = await server.run(name, { target: commit });
      for (const { timeline } of chats.all) timeline.amendLesson(commit, { decision });
      vscode.window.setStatusBarMessage(withoutIcons(message), STATUS_MS);
      await runCommand("refresh");
      await previews.close((about) => (about as Partial<Change> | undefined)?.commit === commit);
    };
  }

  return {
    showChange,
    skillHistory: async () => showChange(await changeOf(undefined, "Skill History")),
    revertChange: decide("skills.revert", "Revert Change", "Reverted"),
    acceptProposal: decide("skills.accept", "Accept Proposal", "Accepted"),
    rejectProposal: decide("skills.reject", "Reject Proposal", "Rejected"),

    async openEvidence(source: Source) {
      const { server, commit } = await changeOf(source, "Open the Evidence");
      const { sessionId, messageId, quote } = (await server.run("skills.diff", { target: commit })).entry;
      if (!sessionId) throw new Error("This change did not come from a conversation.");
      const { path, line } = await server.run("sessions.locate", {
        sessionId,
        messageId: messageId || null,
        query: quote,
      });
      await openFile(path, line);
    },
  };
}
