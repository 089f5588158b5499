// Closed files that are loaded without a tab, so that other language servers look at them.

import { setTimeout as sleep } from "node:timers/promises";

import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient/node";

const RELOAD_MS = 3_000;
const POLL_MS = 25;

/** By URI, with the `didOpen` notifications that are held back until the user opens the file. */
const loaded = new Map<string, (() => Promise<void>)[]>();

export async function load(uri: vscode.Uri): Promise<vscode.TextDocument> {
  const open = opened(uri);
  if (open) return open;
  loaded.set(uri.toString(), []);
  try {
    const document = await vscode.workspace.openTextDocument(uri);
    if (document.isDirty) release(document);
    return document;
  } catch (error) {
    loaded.delete(uri.toString());
    throw error;
  }
}

export function opened(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
}

/** Waits until VS Code has noticed what was written to these files. */
export async function reloaded(): Promise<void> {
  const documents = vscode.workspace.textDocuments.filter(isLoaded);
  await Promise.all(documents.map((document) => until(() => showsDisk(document), RELOAD_MS)));
}

/** Whether the condition came true in time. */
export async function until(condition: () => Promise<boolean>, milliseconds: number): Promise<boolean> {
  const deadline = Date.now() + milliseconds;
  for (let pause = POLL_MS; !(await condition()); pause *= 1.5) {
    if (Date.now() + pause > deadline) return false;
    await sleep(pause);
  }
  return true;
}

/** To our own server these files stay closed. Saving one as a buffer would run format-on-save. */
export const hidingBackground: Middleware = {
  async didOpen(document, next) {
    const held = loaded.get(document.uri.toString());
    if (held) held.push(() => next(document));
    else await next(document);
  },
  didChange: async (event, next) => (isLoaded(event.document) ? undefined : next(event)),
  didSave: async (document, next) => (isLoaded(document) ? undefined : next(document)),
  didClose: async (document, next) => (isLoaded(document) ? undefined : next(document)),
};

/** A file counts as open once it is shown, or holds unsaved work. */
export function followBackground(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.window.onDidChangeVisibleTextEditors((editors) =>
      editors.map(({ document }) => release(document)),
    ),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document.isDirty && release(document)),
    // Afterwards, so that the language clients still find it listed.
    vscode.workspace.onDidCloseTextDocument(({ uri }) =>
      setImmediate(() => opened(uri) ?? loaded.delete(uri.toString())),
    ),
  );
}

function release({ uri }: vscode.TextDocument): void {
  const held = loaded.get(uri.toString()) ?? [];
  loaded.delete(uri.toString());
  // It fails for a server that has since been restarted.
  for (const notify of held) notify().catch(() => undefined);
}

function isLoaded({ uri }: vscode.TextDocument): boolean {
  return loaded.has(uri.toString());
}

async function showsDisk(document: vscode.TextDocument): Promise<boolean> {
  try {
    const bytes = await vscode.workspace.fs.readFile(document.uri);
    const text = await vscode.workspace.decode(bytes, { encoding: document.encoding });
    return text.replace(/\r\n?/g, "\n") === document.getText().replace(/\r\n/g, "\n");
  } catch {
    return true; // It is gone, and there is nothing to wait for.
  }
}
