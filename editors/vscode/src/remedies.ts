import * as vscode from "vscode";

import type { Commands, Remedy } from "./protocol";
import type { Server } from "./server/server";
import { type CommandTable, given, inert, runCommand, tell } from "./ui";

const IN_EDITOR = ["installServer", "restart", "setUpModel", "openSettings", "openReport", "showChange"];

/** The buttons that the server offers with an error or a notice. */
export const remedyCommands: CommandTable = {
  async applyRemedy({ server, message, remedy }: { server: Server; message: string; remedy: Remedy }) {
    const { title, command, askFor } = remedy;
    const argument = { ...remedy.argument };
    if (IN_EDITOR.includes(command)) return runCommand(command, { ...argument, server });
    if (askFor) {
      const options = { title, prompt: inert(message), ignoreFocusOut: true };
      argument[askFor] = (await given(vscode.window.showInputBox(options))).trim();
    }
    try {
      const result = await server.runLong(title, command as keyof Commands, argument);
      if (result && "message" in result) tell(result.message);
    } finally {
      await runCommand("refresh");
    }
  },

  openSettings: () => vscode.commands.executeCommand("workbench.action.openSettings", "nightdesk."),
};
