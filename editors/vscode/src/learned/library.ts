import * as vscode from "vscode";

import { counted } from "../format";
import type { Commands, CuratorChange, ListedSkill } from "../protocol";
import type { Server } from "../server/server";
import type { Servers } from "../server/servers";
import { type CommandTable, given, runCommand, tell } from "../ui";
import type { SkillNode } from "./nodes";
import { isLearned } from "./tree";

const CURATING: Record<CuratorChange["action"], string> = {
  archive: "Archive",
  hide: "Hide",
  merge: "Merge",
};

export function libraryCommands(servers: Servers): CommandTable {
  /** These can change skills without a commit, or with commits made elsewhere, so no event tells of it. */
  async function report(work: Thenable<{ message: string }>): Promise<void> {
    try {
      tell((await work).message);
    } finally {
      await runCommand("refresh");
    }
  }

  const install = (server: Server, source: string, skills: string[] = []) =>
    report(server.runLong("Installing", "skills.install", { source, skills }));

  return {
    pinSkill: ({ server, skill }: SkillNode) => server.run("skills.pin", { name: skill.name }),
    unpinSkill: ({ server, skill }: SkillNode) =>
      server.run("skills.pin", { name: skill.name, pinned: false }),
    restoreSkill: ({ server, skill }: SkillNode) =>
      report(server.run("skills.restore", { name: skill.name })),
    updateSkills: async () => report((await servers.pick()).runLong("Updating skills", "skills.update", {})),
    syncSkills: async () => report((await servers.pick()).runLong("Syncing skills", "skills.sync", {})),

    async promoteSkill(node?: SkillNode) {
      const { server, skill } = node ?? (await pickSkill(servers, "Use Skill in Every Workspace"));
      await report(server.run("skills.promote", { name: skill.name }));
    },

    async installSkill() {
      const server = await servers.pick();
      const options = {
        title: "Install Skill",
        prompt: "A git URL, owner/repo[/path], or a folder",
        ignoreFocusOut: true,
      };
      const source = (await given(vscode.window.showInputBox(options))).trim();
      if (source) await install(server, source);
    },

    async searchHub() {
      const server = await servers.pick();
      const title = "Search Skill Repositories";
      const query = await given(
        vscode.window.showInputBox({ title, placeHolder: "What should the skill do?" }),
      );
      const items = (await server.runLong("Searching", "skills.search", { query, limit: 50 })).map(
        (match) => ({
          label: match.name,
          description: match.source,
          detail: match.description,
          match,
        }),
      );
      const placeHolder = items.length ? "Pick one to read before installing" : "No skill matches";
      const { match } = await given(
        vscode.window.showQuickPick(items, { title, placeHolder, matchOnDetail: true }),
      );
      await install(server, match.source, [match.path]);
    },

    async curate() {
      const server = await servers.pick();
      const { changes, problems } = await server.runLong("Curating skills", "curate", {});
      const lines = [
        ...changes.map(
          ({ action, skills, reason, proposal }) =>
            `${proposal ? "Proposed: " : ""}${CURATING[action]} ${skills.join(", ")}: ${reason}`,
        ),
        ...problems.map((problem) => `Left undone: ${problem}`),
      ];
      await runCommand("refresh");
      if (!lines.length) return tell("The curator found nothing to change.");
      const title = `Curated: ${counted(changes.length, "change")}.`;
      tell(title, {
        Details: () =>
          vscode.window.showInformationMessage(title, { modal: true, detail: lines.join("\n\n") }),
      });
    },

    /** For the commands in a server's own quick fixes and code lenses. */
    async runOnServer(folder: vscode.Uri, name: keyof Commands, params: never) {
      await servers.of(folder)?.run(name, params);
      // A fix is written to disk, and VS Code's watcher can miss a folder that is new.
      const document = vscode.window.activeTextEditor?.document;
      if (name === "skills.fix" && document && !document.isDirty && isLearned(document.uri)) {
        await vscode.commands.executeCommand("workbench.action.files.revert");
      }
    },
  };
}

export async function pickSkill(
  servers: Servers,
  title: string,
): Promise<{ server: Server; skill: ListedSkill }> {
  const server = await servers.pick();
  const items = (await server.run("skills.list", {})).map((skill) => ({
    label: skill.name,
    description: skill.trial ? `trial: ${skill.trial.verdict}` : "",
    detail: skill.description,
    skill,
  }));
  return {
    server,
    skill: (await given(vscode.window.showQuickPick(items, { title, placeHolder: "Which skill?" }))).skill,
  };
}
