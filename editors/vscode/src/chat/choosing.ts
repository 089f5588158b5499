import * as vscode from "vscode";

import { suppliedModels } from "../setup/supplied";
import { type CommandTable, given, pick, runCommand } from "../ui";
import type { Chats } from "./chats";

const MODES = [
  { label: "plan", description: "Read only" },
  { label: "ask", description: "Ask before each edit and command" },
  { label: "edits", description: "Edit freely; ask before commands" },
  { label: "auto", description: "Edit freely, and run commands in a sandbox" },
] as const;

/** The pickers behind the buttons under the chat's box. */
export function choiceCommands(chats: Chats): CommandTable {
  return {
    chooseFolder: async () => void chats.turnTo(await chats.servers.pick()),

    async chooseApproval() {
      const conversation = chats.turnTo();
      const options = {
        title: "Approval Mode",
        placeHolder: `Now: ${conversation.status?.approval ?? "unknown"}`,
      };
      await conversation.configure({ approval: (await pick(MODES, options)).label });
    },

    async chooseModel() {
      const conversation = chats.turnTo();
      const now = conversation.status?.model;
      const others = [
        { label: "Another Model…", description: "from the same provider" },
        { label: "Another Provider or Key…", setUp: true },
      ];
      const choice = await pick<vscode.QuickPickItem & { model?: string; setUp?: boolean }>(
        suppliedModels().then((supplied) => [...supplied, ...others]),
        { title: "Model", placeHolder: `Now: ${now || "the default"}` },
      );
      if (choice.setUp) return runCommand("setUpModel");
      const model =
        choice.model ?? (await given(vscode.window.showInputBox({ title: "Model", value: now }))).trim();
      if (model) await conversation.configure({ model });
    },
  };
}
