import * as vscode from "vscode";

import { opened } from "../language/background";
import type { Handlers } from "../server/client";

export const bufferRequests: Pick<Handlers, "nightdesk/edit" | "nightdesk/save"> = {
  async "nightdesk/edit"({ uri, before, startLine, endLine, newText, save }) {
    const document = opened(vscode.Uri.parse(uri));
    if (document?.getText() !== before) return { applied: false };
    const edit = new vscode.WorkspaceEdit();
    edit.replace(document.uri, document.validateRange(new vscode.Range(startLine, 0, endLine, 0)), newText);
    // VS Code refuses the edit if the user has typed since the comparison above.
    const applied = await vscode.workspace.applyEdit(edit);
    if (applied && save) await saveAsItIs(document);
    return { applied };
  },

  async "nightdesk/save"({ uris }) {
    const saved = await Promise.all(
      uris
        .map((uri) => opened(vscode.Uri.parse(uri)))
        .map(async (document) => !document?.isDirty || document.save()),
    );
    return { saved: saved.every(Boolean) };
  },
};

/** Format-on-save would change lines that nobody approved. VS Code can skip it only for the active editor. */
async function saveAsItIs(document: vscode.TextDocument): Promise<void> {
  const { input } = vscode.window.tabGroups.activeTabGroup.activeTab ?? {};
  if (input instanceof vscode.TabInputText && input.uri.toString() === document.uri.toString()) {
    await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  } else {
    await document.save();
  }
}
