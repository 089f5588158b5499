import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { access, mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { promisify } from "node:util";

import * as vscode from "vscode";

import { messageOf } from "../ui";
import { setting } from "./settings";

const WINDOWS = process.platform === "win32";
const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];

export class NotInstalledError extends Error {
  override message = "Nightdesk's server is not installed.";
}

/** The setting, then PATH, then the copy that we installed. */
export async function findServer(context: vscode.ExtensionContext): Promise<string> {
  const chosen = setting<string>("serverPath")?.replace(/^~(?=[\\/])/, homedir);
  if (chosen) {
    if (isAbsolute(chosen) && (await isProgram(chosen))) return chosen;
    throw new Error(`The setting nightdesk.serverPath is not the absolute path of a program: ${chosen}`);
  }
  const installed = programIn(await ownEnvironment(context), "nightdesk");
  const found = (await onPath("nightdesk")) ?? ((await isProgram(installed)) ? installed : undefined);
  if (!found) throw new NotInstalledError();
  return found;
}

/** Installs the bundled wheel into a new private environment. The one in use is left alone until that works. */
export async function installServer(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  signal: AbortSignal,
): Promise<void> {
  async function run(program: string, ...given: string[]): Promise<void> {
    log.info([program, ...given].join(" "));
    const options = { signal, cwd: homedir(), env: { ...process.env, PYTHONPATH: undefined } };
    await promisify(execFile)(program, given, options);
  }

  async function findPython(): Promise<string> {
    for (const name of PYTHONS) {
      const python = await onPath(name);
      const check = "import sys; sys.exit(sys.version_info < (3, 11))";
      if (
        python &&
        (await run(python, "-c", check).then(
          () => true,
          () => false,
        ))
      )
        return python;
    }
    throw new Error("Neither Python 3.11 or later nor uv is on PATH.");
  }

  const suffix = `-${randomUUID().slice(0, 8)}`;
  const folder = stem(context) + suffix;
  const wheels = context.asAbsolutePath("wheel");
  const wheel = (await readdir(wheels)).map((name) => join(wheels, name));
  const uv = await onPath("uv");
  try {
    await mkdir(context.globalStorageUri.fsPath, { recursive: true });
    if (uv) {
      await run(uv, "venv", "--python", ">=3.11", folder);
      await run(uv, "pip", "install", "--compile-bytecode", "--python", folder, ...wheel);
    } else {
      await run(await findPython(), "-I", "-m", "venv", folder);
      await run(programIn(folder, "python"), "-I", "-m", "pip", "install", "--quiet", ...wheel);
    }
    await writeFile(`${stem(context)}.txt`, suffix);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    if (signal.aborted) throw new vscode.CancellationError();
    log.error(messageOf(error));
    throw new Error(`The server could not be installed. ${messageOf(error).trim().split("\n").at(-1)}`);
  }
}

export async function removeOtherInstalls(context: vscode.ExtensionContext): Promise<void> {
  const [storage, kept] = [context.globalStorageUri.fsPath, await ownEnvironment(context)];
  for (const entry of await readdir(storage, { withFileTypes: true })) {
    const path = join(storage, entry.name);
    // On Windows, one that another window is running cannot be removed yet.
    if (entry.isDirectory() && path.startsWith(stem(context)) && path !== kept)
      await rm(path, { recursive: true }).catch(() => undefined);
  }
}

/** An environment cannot be renamed, so a file tells which one is whole. */
async function ownEnvironment(context: vscode.ExtensionContext): Promise<string> {
  return stem(context) + (await readFile(`${stem(context)}.txt`, "utf8").catch(() => ""));
}

function stem(context: vscode.ExtensionContext): string {
  const { version } = context.extension.packageJSON as { version: string };
  return join(context.globalStorageUri.fsPath, `server-${version}`);
}

function programIn(environment: string, name: string): string {
  return join(environment, WINDOWS ? `Scripts/${name}.exe` : `bin/${name}`);
}

async function onPath(name: string): Promise<string | undefined> {
  // A relative entry would let the workspace supply the program.
  for (const folder of (process.env.PATH ?? "").split(delimiter).filter((entry) => isAbsolute(entry))) {
    const path = join(folder, WINDOWS ? `${name}.exe` : name);
    if (await isProgram(path)) return path;
  }
  return undefined;
}

function isProgram(path: string): Promise<boolean> {
  return access(path, constants.X_OK)
    .then(async () => (await stat(path)).isFile())
    .catch(() => false);
}
