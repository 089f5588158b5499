import type * as vscode from "vscode";

import type { ChatView } from "./chat/view";
import type { Servers } from "./server/servers";
import { remedyAction, runCommand, tell } from "./ui";

/** Lessons and notices that the chat on screen does not show already. */
export function showNotices(servers: Servers, view: ChatView): vscode.Disposable {
  const told = new Set<string>();
  return servers.onEvent(({ server, event }) => {
    if (view.shows(server, event)) return;
    if (event.type === "notice" && (event.remedy || !told.has(event.message))) {
      told.add(event.message);
      tell(event.message, remedyAction(server, event));
    } else if (event.type === "skillCommitted" && ["review", "agent", "curator"].includes(event.origin)) {
      const change = { server, commit: event.commit, proposal: event.proposal };
      const [verb, action, command] = event.proposal
        ? (["proposes", "Accept", "acceptProposal"] as const)
        : (["learned", "Revert", "revertChange"] as const);
      tell(`Nightdesk ${verb}: ${event.subject}`, {
        View: () => runCommand("showChange", change),
        [action]: () => runCommand(command, change),
      });
    }
  });
}
