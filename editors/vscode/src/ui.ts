import * as vscode from "vscode";

/** Each entry is the command `nightdesk.<name>`. What it throws is shown to the user. */
export type CommandTable = Record<string, (...given: never[]) => unknown>;

/** A notification with buttons. It is not waited for, since it may never be closed. */
export function tell(message: string, actions: Record<string, () => unknown> = {}): void {
  Promise.resolve(vscode.window.showInformationMessage(inert(message), ...Object.keys(actions)))
    .then((choice) => choice && actions[choice]?.())
    .catch(showFailure);
}

export function showFailure(error: unknown): void {
  if (!(error instanceof vscode.CancellationError))
    void vscode.window.showErrorMessage(inert(messageOf(error)));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Notifications and input boxes turn `[text](command:…)` into a link, even in a model's text or a file's name. */
export function inert(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

/** What the user picked or typed. Dismissing the box ends the command quietly. */
export async function given<T>(answer: Thenable<T | undefined>): Promise<T> {
  const value = await answer;
  if (value === undefined) throw new vscode.CancellationError();
  return value;
}

export function runCommand(name: string, ...given: unknown[]): Thenable<unknown> {
  return vscode.commands.executeCommand(`nightdesk.${name}`, ...given);
}

export function setContext(name: string, value: boolean): void {
  void vscode.commands.executeCommand("setContext", `nightdesk.${name}`, value);
}

/** `line` counts from 1. */
export async function openFile(path: string, line?: number): Promise<void> {
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path), { selection });
}
