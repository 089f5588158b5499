import { readFile } from "node:fs/promises";

import * as vscode from "vscode";

import { trialSummary } from "../format";
import type { EvolveParams } from "../protocol";
import type { Server } from "../server/server";
import type { Servers } from "../server/servers";
import { type CommandTable, pick, tell } from "../ui";
import { pickSkill } from "./library";
import type { SkillNode } from "./nodes";

export function experimentCommands(servers: Servers): CommandTable {
  return {
    openReport: ({ path }: { path: string }) => openReport("Evolution So Far", path),

    async trial(node?: SkillNode) {
      const { server, skill } = node ?? (await pickSkill(servers, "Run Skill Trial"));
      const tasks = await pickTasks(server);
      const { trial, caveat } = await server.runLong(`Trying ${skill.name}`, "trial", {
        skill: skill.name,
        tasks,
      });
      tell(`${skill.name}: ${trialSummary(trial)} ${caveat}`.trim());
    },

    async evolveSkill(node?: SkillNode) {
      const { server, skill } = node ?? (await pickSkill(servers, "Evolve Skill"));
      await evolve(server, skill.name, { skill: skill.name, tasks: await pickTasks(server) });
    },

    async evolve() {
      const server = await servers.pick();
      const spec = await pick(filesIn(server, "**/*.toml"), {
        title: "Evolve from a Spec",
        placeHolder: "The spec, a TOML file",
      });
      await evolve(server, spec.label, { spec: spec.path });
    },
  };
}

async function evolve(server: Server, name: string, params: EvolveParams): Promise<void> {
  const { conclusion, report } = await server.runLong(`Evolving ${name}`, "evolve", params);
  tell(conclusion);
  await openReport(`Evolved ${name}`, report);
}

async function openReport(title: string, path: string): Promise<void> {
  const html = await readFile(path, "utf8");
  const panel = vscode.window.createWebviewPanel("nightdesk.report", title, vscode.ViewColumn.Active, {
    localResourceRoots: [],
    enableFindWidget: true,
  });
  panel.webview.html = html;
}

async function pickTasks(server: Server): Promise<string | undefined> {
  const mined = {
    label: "Git History",
    description: "commits that changed both code and tests",
    path: undefined,
  };
  const items = filesIn(server, "**/*.{jsonl,csv}").then((files) => [mined, ...files]);
  return (await pick(items, { placeHolder: "Where do the tasks come from?" })).path;
}

async function filesIn(server: Server, pattern: string): Promise<{ label: string; path: string }[]> {
  const files = await vscode.workspace.findFiles(
    new vscode.RelativePattern(server.folder, pattern),
    "**/{node_modules,.venv}/**",
    2_000,
  );
  return files
    .map((file) => ({ label: vscode.workspace.asRelativePath(file, false), path: file.fsPath }))
    .sort((a, b) => a.label.localeCompare(b.label));
}
