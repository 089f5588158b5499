import * as vscode from "vscode";

import { inEditorTerms } from "./advice";
import type { Remedy } from "./protocol";
import type { Server } from "./server/server";

/** Each entry is the command `nightdesk.<name>`. What it throws is shown to the user. */
export type CommandTable = Record<string, (...given: never[]) => unknown>;
type Actions = Record<string, () => unknown>;

/** A failure of the server's that a button can mend. */
export class RemediableError extends Error {
  constructor(
    message: string,
    readonly server: Server,
    readonly remedy: Remedy,
  ) {
    super(message);
  }
}

/** The user said no to the server's question, and nothing went wrong. */
export class RejectedError extends Error {}

/** A notification with buttons. It is not waited for, since it may never be closed. */
export function tell(
  message: string,
  actions: Actions = {},
  show: (message: string, ...titles: string[]) => Thenable<string | undefined> = vscode.window
    .showInformationMessage,
): void {
  // A notification runs its lines together.
  const sentences = message.trim().replace(/(?<![.:!?\s])\n\s*/g, ". ");
  Promise.resolve(show(inert(inEditorTerms(sentences)), ...Object.keys(actions)))
    .then((choice) => choice && actions[choice]?.())
    .catch(showFailure);
}

export function showFailure(error: unknown): void {
  if (error instanceof vscode.CancellationError) return;
  if (error instanceof RejectedError) return tell(error.message);
  const actions = error instanceof RemediableError ? remedyAction(error.server, error) : {};
  tell(messageOf(error), actions, vscode.window.showErrorMessage);
}

export function remedyAction(server: Server, { message, remedy }: Remediable): Actions {
  return remedy ? { [remedy.title]: () => runCommand("applyRemedy", { server, message, remedy }) } : {};
}

export interface Remediable {
  message: string;
  remedy: Remedy | null;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Notifications and input boxes turn `[text](command:…)` into a link, even in a model's text or a file's name. */
export function inert(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** Pickers and the status bar take `$(name)` for an icon, and would swallow a shell's `$(pwd)`. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\([\w~-]+\)/g, "\\$&");
}

export function literally<T extends vscode.QuickPickItem>(item: T): T {
  const [description, detail] = [item.description, item.detail].map((text) => text && withoutIcons(text));
  return { ...item, label: withoutIcons(item.label), description, detail };
}

/** What the user picked or typed. Dismissing the box ends the command quietly. */
export async function given<T>(answer: Thenable<T | undefined>): Promise<T> {
  const value = await answer;
  if (value === undefined) throw new vscode.CancellationError();
  return value;
}

export function pick<T extends vscode.QuickPickItem>(
  items: readonly T[] | Promise<readonly T[]>,
  options: vscode.QuickPickOptions,
): Promise<T> {
  const shown = Promise.resolve(items).then((all) => all.map(literally));
  return given(vscode.window.showQuickPick(shown, options));
}

export function runCommand(name: string, ...given: unknown[]): Thenable<unknown> {
  return vscode.commands.executeCommand(`nightdesk.${name}`, ...given);
}

export function setContext(name: string, value: boolean): void {
  void vscode.commands.executeCommand("setContext", `nightdesk.${name}`, value);
}

/** The options that open a text at a line, which counts from 1. */
export function atLine(line?: number): vscode.TextDocumentShowOptions {
  return { selection: line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined };
}

export async function openFile(path: string, line?: number): Promise<void> {
  const uri = vscode.Uri.file(path);
  await vscode.commands.executeCommand("vscode.open", uri, atLine(line));
  const document = vscode.window.activeTextEditor?.document;
  if (line && document?.uri.fsPath === uri.fsPath && !document.isDirty && line >= document.lineCount) {
    // The file may have grown since VS Code loaded it.
    await vscode.commands.executeCommand("workbench.action.files.revert");
    await vscode.commands.executeCommand("vscode.open", uri, atLine(line));
  }
}
