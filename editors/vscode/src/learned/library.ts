import * as vscode from "vscode";

import { counted } from "../format";
import type { Commands, CuratorChange, ListedSkill } from "../protocol";
import type { Server } from "../server/server";
import type { Servers } from "../server/servers";
import { type CommandTable, given, pick, runCommand, tell } from "../ui";
import { isLearned, type SkillNode } from "./nodes";

type Filter = (skill: ListedSkill) => boolean;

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

  /** A command on a row of the view. From the palette, or if the row was just redrawn, it asks which skill. */
  const onSkill =
    (title: string, act: (server: Server, skill: ListedSkill) => Thenable<unknown>, fits?: Filter) =>
    async (node?: SkillNode) => {
      const { server, skill } = node ?? (await pickSkill(servers, title, fits));
      await act(server, skill);
    };

  return {
    pinSkill: onSkill("Pin Skill", (server, { name }) => server.run("skills.pin", { name })),
    unpinSkill: onSkill(
      "Unpin Skill",
      (server, { name }) => server.run("skills.pin", { name, pinned: false }),
      (skill) => skill.pinned,
    ),
    archiveSkill: onSkill(
      "Archive Skill",
      (server, { name }) => report(server.run("skills.archive", { name })),
      (skill) => skill.kind === "skill" && skill.state !== "archived",
    ),
    restoreSkill: onSkill(
      "Restore Skill",
      (server, { name }) => report(server.run("skills.restore", { name })),
      (skill) => ["archived", "hidden", "stale"].includes(skill.state),
    ),
    allowSkill: onSkill(
      "Allow Held Skill",
      (server, { path }) => server.run("skills.allow", { path }).then(() => runCommand("refresh")),
      (skill) => skill.findings.length > 0,
    ),
    promoteSkill: onSkill("Use Skill in Every Workspace", (server, { name }) =>
      report(server.run("skills.promote", { name })),
    ),
    // Folders that share a store still have their own history and transcripts.
    learn: async () => report((await servers.pick()).runLong("Learning", "learn", {})),
    erase: async () => report((await servers.pick(servers.byStore)).run("skills.erase", {})),
    updateSkills: async () =>
      report((await servers.pick(servers.byStore)).runLong("Updating skills", "skills.update", {})),
    syncSkills: async () =>
      report((await servers.pick(servers.byStore)).runLong("Syncing skills", "skills.sync", {})),

    async installSkill() {
      const server = await servers.pick(servers.byStore);
      const options = {
        title: "Install Skill",
        prompt: "A git URL, owner/repo[/path], or a folder",
        ignoreFocusOut: true,
      };
      const source = (await given(vscode.window.showInputBox(options))).trim();
      if (source) await install(server, source);
    },

    async searchHub() {
      const server = await servers.pick(servers.byStore);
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
      const { match } = await pick(items, { title, placeHolder, matchOnDetail: true });
      await install(server, match.source, [match.path]);
    },

    async curate() {
      const server = await servers.pick(servers.byStore);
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
  fits: Filter = (skill) => skill.kind === "skill" && skill.state !== "archived" && !skill.error,
): Promise<{ server: Server; skill: ListedSkill }> {
  const server = await servers.pick(servers.byStore);
  const items = (await server.run("skills.list", { all: true })).filter(fits).map((skill) => ({
    label: skill.name,
    description: skill.trial ? `trial: ${skill.trial.verdict}` : "",
    detail: skill.error || skill.description,
    skill,
  }));
  const placeHolder = items.length ? "Which skill?" : "There is no such skill";
  return { server, skill: (await pick(items, { title, placeHolder })).skill };
}
