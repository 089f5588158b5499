import { stat } from "node:fs/promises";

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

/**
 * Runs an undo or the like. That changes both the disk and the buffer of a file with unsaved work, and VS Code
 * would call the next save a conflict. So such a file is loaded again, and its text put back.
 */
export async function withoutSaveConflicts<T>(work: () => Promise<T>): Promise<T> {
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && uri.scheme === "file",
  );
  const before = await Promise.all(unsaved.map(timeOnDisk));
  const result = await work();
  for (const [index, document] of unsaved.entries()) {
    const now = await timeOnDisk(document);
    if (document.isDirty && now && now !== before[index]) await reloadUnder(document);
  }
  return result;
}

async function timeOnDisk({ uri }: vscode.TextDocument): Promise<number | undefined> {
  return (await stat(uri.fsPath).catch(() => undefined))?.mtimeMs;
}

async function reloadUnder(document: vscode.TextDocument): Promise<void> {
  const editor = await vscode.window.showTextDocument(document);
  if (vscode.window.activeTextEditor !== editor) return; // Only the active editor can be reverted.
  const [text, { selections }] = [document.getText(), editor];
  await vscode.commands.executeCommand("workbench.action.files.revert");
  const whole = () => document.validateRange(new vscode.Range(0, 0, document.lineCount, 0));
  // A key that is pressed just then makes VS Code refuse the edit.
  for (let tries = 3; tries > 0 && document.getText() !== text; tries--)
    if (await editor.edit((edit) => edit.replace(whole(), text))) break;
  editor.selections = selections;
}

/** Format-on-save would change lines that nobody approved. VS Code can skip it only for the active editor. */
async function saveAsItIs(document: vscode.TextDocument): Promise<void> {
  const { input } = vscode.window.tabGroups.activeTabGroup.activeTab ?? {};
  if (input instanceof vscode.TabInputText && input.uri.toString() === document.uri.toString()) {
    await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  } else {
    await document.save();
  }
}
