import * as vscode from "vscode";

import { until } from "./background";
import { isTypeScript, typeScriptErrors } from "./typescript";

const START_MS = 5_000;
const TYPESCRIPT_START_MS = 30_000;
const MOST_SYMBOLS = 50;

/** Runs one of VS Code's commands `vscode.execute<name>Provider`. */
export function provided<T>(name: string, ...given: unknown[]): Thenable<T | undefined> {
  return vscode.commands.executeCommand<T | undefined>(`vscode.execute${name}Provider`, ...given);
}

/** Waits for a loaded file's language server. Until its project is in, TypeScript answers for open files only. */
export async function serverStarted(uri: vscode.Uri): Promise<void> {
  if (isTypeScript(uri)) await until(async () => !!(await typeScriptErrors(uri)), TYPESCRIPT_START_MS);
  else await until(async () => (await symbolsOf(uri)).length > 0, START_MS);
}

/** The other files that use what a loaded file defines at its top level. */
export async function filesUsing(uri: vscode.Uri): Promise<vscode.Uri[]> {
  const symbols = (await symbolsOf(uri)).slice(0, MOST_SYMBOLS);
  const uses = await Promise.all(
    symbols.map(async (symbol) => provided<vscode.Location[]>("Reference", uri, symbol.selectionRange.start)),
  );
  return distinct(uses.flatMap((found) => found ?? []).map((use) => use.uri)).filter(
    (other) => other.scheme === "file" && other.fsPath !== uri.fsPath,
  );
}

export function distinct(uris: vscode.Uri[]): vscode.Uri[] {
  return [...new Map(uris.map((uri) => [uri.toString(), uri])).values()];
}

async function symbolsOf(uri: vscode.Uri): Promise<vscode.DocumentSymbol[]> {
  return (await provided<vscode.DocumentSymbol[]>("DocumentSymbol", uri)) ?? [];
}
