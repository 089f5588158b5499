// VS Code's TypeScript extension reports only on files in a tab, but it lets others ask its server directly.

import * as vscode from "vscode";

import type { Diagnostic } from "../protocol";

interface Response {
  body?: { text: string; category: string; start: { line: number } }[];
}

export function isTypeScript({ path }: vscode.Uri): boolean {
  return (
    /\.[cm]?[jt]sx?$/.test(path) && !!vscode.extensions.getExtension("vscode.typescript-language-features")
  );
}

/** The errors of a loaded file; undefined while the server is starting. It waits for the project to load. */
export async function typeScriptErrors(file: vscode.Uri): Promise<Diagnostic[] | undefined> {
  const ask = (request: string) =>
    vscode.commands
      .executeCommand<Response | undefined>("typescript.tsserverRequest", request, { file })
      .then(
        (response) => response?.body,
        () => undefined,
      );
  const [syntax, types] = await Promise.all([
    ask("syntacticDiagnosticsSync"),
    ask("semanticDiagnosticsSync"),
  ]);
  if (!syntax || !types) return undefined;
  return [...syntax, ...types]
    .filter(({ category }) => category === "error")
    .map(({ text, start }) => ({ message: text, line: start.line, source: "ts" }));
}
