// Builds nightdesk.vsix: the extension, and the server as a wheel that it can install.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

process.chdir(import.meta.dirname);
const project = resolve("../..");

for (const folder of ["dist", "wheel"]) rmSync(folder, { recursive: true, force: true });
const bundle = { bundle: true, minify: true, outdir: "dist", target: "es2023" };
await build({ ...bundle, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"] });
await build({ ...bundle, entryPoints: ["webview/chat.ts", "webview/chat.css"], loader: { ".ttf": "file" } });
buildWheel();
cpSync(join(project, "LICENSE"), "LICENSE");
await createVSIX({ packagePath: "nightdesk.vsix", dependencies: false, allowMissingRepository: true });

function buildWheel() {
  const windows = process.platform === "win32";
  const own = join(project, ".venv", windows ? "Scripts/python.exe" : "bin/python");
  const python = existsSync(own) ? own : (process.env.PYTHON ?? (windows ? "python" : "python3"));
  // From a copy, since setuptools packs whatever an earlier build left in build/.
  const copy = mkdtempSync(join(tmpdir(), "nightdesk-wheel-"));
  try {
    for (const name of ["pyproject.toml", "README.md", "LICENSE", "server"]) {
      const filter = (path) => !path.endsWith("__pycache__");
      cpSync(join(project, name), join(copy, name), { recursive: true, filter });
    }
    const pip = ["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "wheel", copy];
    execFileSync(python, pip, { stdio: "inherit" });
  } finally {
    rmSync(copy, { recursive: true });
  }
}
