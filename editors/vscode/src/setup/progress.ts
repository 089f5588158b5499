import * as vscode from "vscode";

import type { Servers } from "../server/servers";
import { runCommand, tell } from "../ui";

/** Ticks off the walkthrough's steps, and offers once to install a missing server. */
export function followSetup({ extension }: vscode.ExtensionContext, servers: Servers): vscode.Disposable {
  let offered = false;

  /** A walkthrough's own `onContext` event never fires for a key that was set before it opened. */
  function tick(step: string): void {
    // It fails while the walkthrough is still loading, but only after the step is recorded.
    vscode.commands
      .executeCommand("welcome.markStepComplete", `${extension.id}#start#${step}`)
      .then(undefined, () => undefined);
  }

  return servers.onChange((server) => {
    if (server?.status) tick("server");
    if (server?.status?.problem === "") tick("model");
    if (!server || server.installed || offered) return;
    offered = true;
    tell("Nightdesk needs its server, a Python program. Install it now?", {
      Install: () => runCommand("installServer"),
      "Set Path": () =>
        vscode.commands.executeCommand("workbench.action.openSettings", "nightdesk.serverPath"),
    });
  });
}
