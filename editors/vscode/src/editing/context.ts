import * as vscode from "vscode";

import type { Diagnostic, EditorContext } from "../protocol";

const SEVERITIES = ["error", "warning", "information", "hint"] as const;

/** A place in a file that a message is about. */
export interface Place {
  document: vscode.TextDocument;
  range: vscode.Range;
}

/** What is no file, such as an untitled text or a log, counts only while part of it is selected. */
export function activePlace(): Place | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && (editor.document.uri.scheme === "file" || !editor.selection.isEmpty)
    ? { document: editor.document, range: editor.selection }
    : undefined;
}

export function problemsAt({ document, range }: Place): vscode.Diagnostic[] {
  return vscode.languages
    .getDiagnostics(document.uri)
    .filter((found) => found.range.start.line <= range.end.line && found.range.end.line >= range.start.line);
}

export function contextOf(place: Place, problems = problemsAt(place)): EditorContext {
  const { document, range } = place;
  const [startLine, endLine] = linesOf(range);
  const selection = range.isEmpty ? null : { text: document.getText(range), startLine, endLine };
  return { file: document.uri.fsPath, selection, diagnostics: problems.map(asDiagnostic) };
}

export function labelOf({ document, range }: Place): string {
  const name = vscode.workspace.asRelativePath(document.uri, false);
  return range.isEmpty ? name : `${name}:${[...new Set(linesOf(range))].join("-")}`;
}

export function isForeign(diagnostic: vscode.Diagnostic): boolean {
  return diagnostic.source?.toLowerCase() !== "nightdesk";
}

export function asDiagnostic({ message, range, severity, source }: vscode.Diagnostic): Diagnostic {
  return { message, line: range.start.line + 1, severity: SEVERITIES[severity], source };
}

export class ProblemFixes implements vscode.CodeActionProvider {
  provideCodeActions(
    document: vscode.TextDocument,
    _: vscode.Range,
    context: vscode.CodeActionContext,
  ): vscode.CodeAction[] {
    const diagnostics = context.diagnostics.filter(isForeign);
    if (!diagnostics.length) return [];
    const title = "Fix with Nightdesk";
    const command = { title, command: "nightdesk.fixProblem", arguments: [document, diagnostics] };
    return [{ title, kind: vscode.CodeActionKind.QuickFix, diagnostics, command }];
  }
}

/** From 1, and inclusive. A selection of whole lines ends at the start of the next. */
function linesOf({ start, end }: vscode.Range): [number, number] {
  return [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
}
