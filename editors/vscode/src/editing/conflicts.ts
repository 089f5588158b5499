// An undo changes both the disk and the buffer of a file with unsaved work, and VS Code would call the next save a
// conflict. So such a file is loaded again, and its text put back.

import { stat } from "node:fs/promises";

import * as vscode from "vscode";

/** For each document with unsaved work, its file's time stamp when that work began. */
const stamps = new WeakMap<vscode.TextDocument, Promise<number | undefined>>();

export function followUnsavedWork(): vscode.Disposable {
  return vscode.workspace.onDidChangeTextDocument(({ document }) => {
    if (!document.isDirty) stamps.delete(document);
    else if (document.uri.scheme === "file" && !stamps.has(document))
      stamps.set(document, timeOnDisk(document));
  });
}

/** Runs an undo or the like. A file that another program had changed already stays in conflict. */
export async function withoutSaveConflicts<T>(work: () => Promise<T>): Promise<T> {
  const inStep = new Map<vscode.TextDocument, number>();
  for (const document of vscode.workspace.textDocuments) {
    const stamp = await stamps.get(document);
    if (stamp && stamp === (await timeOnDisk(document))) inStep.set(document, stamp);
  }
  const result = await work();
  for (const [document, stamp] of inStep) {
    const now = await timeOnDisk(document);
    if (document.isDirty && now && now !== stamp) await reloadUnder(document);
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
