import { extname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import * as vscode from "vscode";

import { asDiagnostic, isForeign } from "../editing/context";
import { isLearned } from "../learned/nodes";
import type { Diagnostic, ErrorsParams } from "../protocol";
import { isInFolder, pathOf, uriOf } from "../server/paths";
import type { Server } from "../server/server";
import { load, opened, reloaded } from "./background";
import { distinct, filesUsing, serverStarted } from "./references";
import { isTypeScript, typeScriptErrors } from "./typescript";

const FIRST_REPORT_MS = 850;
const LATER_REPORTS_MS = 150;
const LOOK_MS = 4_000;
const MOST_USERS = 30;

/** The errors that other language servers find, also in closed files that an edit may have broken. */
export class Errors implements vscode.Disposable {
  /** The file name extensions that some server has reported on. No edit of another kind of file waits. */
  private readonly reportedKinds = new Set<string>();
  /** The files that were looked at before the last edits. Only there can a new error be told from an old one. */
  private readonly watched = new WeakMap<Server, vscode.Uri[]>();
  private readonly listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => this.noteReports(uris));

  constructor() {
    this.noteReports(vscode.languages.getDiagnostics().map(([uri]) => uri));
  }

  async list(server: Server, { edited, settle }: ErrorsParams): Promise<Diagnostic[]> {
    const files = edited.map((path) => uriOf(server, path)).filter((uri) => this.isChecked(uri));
    if (settle) await this.settle(files);
    else if (edited.length) this.watched.set(server, (await inTime(this.lookAt(server, files))) ?? []);

    const errors = new Map<string, Diagnostic[]>();
    for (const [uri, all] of vscode.languages.getDiagnostics()) {
      if (isInFolder(server, uri)) errors.set(pathOf(server, uri), all.filter(isError).map(asDiagnostic));
    }
    const asked = (this.watched.get(server) ?? []).filter((uri) => isTypeScript(uri) && opened(uri));
    const answers = (await inTime(Promise.all(asked.map(typeScriptErrors)))) ?? [];
    asked.forEach((uri, index) => {
      const [path, answer] = [pathOf(server, uri), answers[index]];
      const others = errors.get(path)?.filter(({ source }) => source !== "ts") ?? [];
      if (answer) errors.set(path, [...answer, ...others]);
    });
    return [...errors].flatMap(([path, all]) => all.map((error) => ({ ...error, path })));
  }

  dispose(): void {
    this.listener.dispose();
  }

  /** Loads the files and those that use them, and gives them all. */
  private async lookAt(server: Server, files: vscode.Uri[]): Promise<vscode.Uri[]> {
    const existing = await loadAll(files);
    await Promise.all([reloaded(), ...existing.filter(isTypeScript).map(serverStarted)]);
    const users = distinct((await Promise.all(existing.map(filesUsing))).flat());
    return distinct([
      ...files,
      ...(await loadAll(users.filter((uri) => isInFolder(server, uri)).slice(0, MOST_USERS))),
    ]);
  }

  private async settle(files: vscode.Uri[]): Promise<void> {
    if (files.length) await Promise.all([reported(files), loadAll(files), reloaded()]);
  }

  private isChecked(uri: vscode.Uri): boolean {
    return isTypeScript(uri) || this.reportedKinds.has(extname(uri.path));
  }

  private noteReports(uris: readonly vscode.Uri[]): void {
    for (const uri of uris)
      if (uri.scheme === "file" && !isLearned(uri)) this.reportedKinds.add(extname(uri.path));
  }
}

function isError(diagnostic: vscode.Diagnostic): boolean {
  return diagnostic.severity === vscode.DiagnosticSeverity.Error && isForeign(diagnostic);
}

function inTime<T>(work: Promise<T>): Promise<T | undefined> {
  return Promise.race([work.catch(() => undefined), sleep(LOOK_MS, undefined)]);
}

/** Gives those that exist, once their servers have had a moment to report on any that were closed. */
async function loadAll(files: vscode.Uri[]): Promise<vscode.Uri[]> {
  const closed = files.filter((uri) => !opened(uri));
  await Promise.allSettled(closed.map(load));
  await reported(closed.filter(opened));
  return files.filter(opened);
}

/** Waits for a report on one of the files. TypeScript is asked, and so is not waited for. */
async function reported(files: vscode.Uri[]): Promise<void> {
  const awaited = files.filter((uri) => !isTypeScript(uri)).map(String);
  if (!awaited.length) return;
  let listener: vscode.Disposable | undefined;
  const report = new Promise((resolve) => {
    listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      if (uris.some((uri) => awaited.includes(uri.toString()))) resolve(undefined);
    });
  });
  await Promise.race([report, sleep(FIRST_REPORT_MS)]);
  listener?.dispose();
  await sleep(LATER_REPORTS_MS);
}
