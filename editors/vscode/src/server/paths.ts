// The server names files by their real path, and the folder may have been opened through a link.

import { isAbsolute, join, relative, resolve, sep } from "node:path";

import * as vscode from "vscode";

import type { Server } from "./server";

/** The editor's URI for a path of the server's, which may be relative to the folder. */
export function uriOf(server: Server, path: string): vscode.Uri {
  return vscode.Uri.file(moved(resolve(rootOf(server), path), rootOf(server), server.folder.uri.fsPath));
}

export function pathOf(server: Server, uri: vscode.Uri): string {
  return moved(uri.fsPath, server.folder.uri.fsPath, rootOf(server));
}

export function isInFolder(server: Server, uri: vscode.Uri): boolean {
  return uri.scheme === "file" && isInside(uri.fsPath, server.folder.uri.fsPath);
}

function rootOf(server: Server): string {
  return server.status?.root ?? server.folder.uri.fsPath;
}

function moved(path: string, from: string, to: string): string {
  return isInside(path, from) ? join(to, relative(from, path)) : path;
}

export function isInside(path: string, folder: string): boolean {
  const inside = relative(folder, path);
  return !isAbsolute(inside) && inside.split(sep)[0] !== "..";
}
