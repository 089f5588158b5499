import { setTimeout as sleep } from "node:timers/promises";

import * as vscode from "vscode";

import type { Diagnostic } from "../protocol";
import type { Handlers } from "../server/server";

const SEVERITIES = ["error", "warning", "information", "hint"] as const;
const FIRST_REPORT_MS = 850;
const LATER_REPORTS_MS = 150;

export const bufferRequests: Omit<Handlers, "nightdesk/approve"> = {
  async "nightdesk/edit"({ uri, before, startLine, endLine, newText, save }) {
    const document = opened(uri);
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
      uris.map(opened).map(async (document) => !document?.isDirty || document.save()),
    );
    return { saved: saved.every(Boolean) };
  },

  async "nightdesk/diagnostics"({ uri, settle }) {
    const file = vscode.Uri.parse(uri);
    if (settle) await reported(file);
    return vscode.languages.getDiagnostics(file).filter(isForeign).map(asDiagnostic);
  },
};

export function isForeign(diagnostic: vscode.Diagnostic): boolean {
  return diagnostic.source?.toLowerCase() !== "nightdesk";
}

export function asDiagnostic({ message, range, severity, source }: vscode.Diagnostic): Diagnostic {
  return { message, line: range.start.line + 1, severity: SEVERITIES[severity], source };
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

function opened(uri: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.parse(uri).toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === wanted);
}

async function reported(file: vscode.Uri): Promise<void> {
  let listener: vscode.Disposable | undefined;
  const report = new Promise((resolve) => {
    listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.some((uri) => uri.toString() === file.toString())) resolve(undefined);
    });
  });
  await Promise.race([report, sleep(FIRST_REPORT_MS)]);
  listener?.dispose();
  await sleep(LATER_REPORTS_MS);
}
