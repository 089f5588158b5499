import * as vscode from "vscode";

import type { Approvals } from "./editing/approvals";
import type { Servers } from "./server/servers";

// In the order of what matters most, when several folders differ.
const LOOKS = {
  asking: ["bell-dot", "needs your answer"],
  working: ["loading~spin", "working"],
  busy: ["loading~spin", "busy"],
  reviewing: ["book", "reviewing"],
  stopped: ["warning", "stopped"],
  starting: ["loading~spin", "starting"],
  idle: ["comment-discussion", "idle"],
} as const;

export function showStatus(servers: Servers, approvals: Approvals): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  item.name = "Nightdesk";
  item.command = "nightdesk.focusChat";

  function update(): void {
    const states = servers.all.map((server): string =>
      server.busy && server.state === "idle" ? "busy" : server.state,
    );
    if (approvals.questions.length) states.push("asking");
    const found = Object.entries(LOOKS).find(([state]) => states.includes(state));
    if (!found) return item.hide();
    const [state, [icon, words]] = found;
    item.text = `$(${icon}) Nightdesk: ${words}`;
    const waiting = servers.all.some((server) => server.outdated);
    item.tooltip =
      servers.all.find((server) => server.problem)?.problem ??
      (waiting ? "The new settings apply once the work in hand has ended." : "Go to the chat");
    item.backgroundColor =
      state === "asking" ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.show();
  }

  return vscode.Disposable.from(item, servers.onChange(update), approvals.onChange(update));
}
