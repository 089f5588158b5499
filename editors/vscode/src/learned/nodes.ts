import * as vscode from "vscode";

import { ago, counted, trialSummary } from "../format";
import type { ListedSkill, SkillLogEntry } from "../protocol";
import type { Server } from "../server/server";

/** A commit of a store, or a proposal for one. */
export interface Change {
  server: Server;
  commit: string;
  proposal: boolean;
}

const STATES: Record<ListedSkill["state"], { icon: string; color?: string; words: string }> = {
  active: { icon: "book", words: "" },
  probation: { icon: "sparkle", words: "on probation" },
  helpful: { icon: "verified", color: "testing.iconPassed", words: "" },
  harmful: { icon: "error", color: "list.errorForeground", words: "" },
  demoted: { icon: "arrow-down", color: "list.warningForeground", words: "demoted" },
  stale: { icon: "watch", color: "disabledForeground", words: "long unused" },
  hidden: { icon: "eye-closed", color: "disabledForeground", words: "hidden" },
  archived: { icon: "archive", color: "disabledForeground", words: "" },
};
const SCOPES: Partial<Record<ListedSkill["scope"], string>> = { user: "every workspace", found: "read only" };

export class GroupNode extends vscode.TreeItem {
  constructor(
    label: string,
    icon: string,
    readonly children: () => Node[] | Promise<Node[]>,
    expanded = true,
  ) {
    super(label, vscode.TreeItemCollapsibleState[expanded ? "Expanded" : "Collapsed"]);
    this.iconPath = new vscode.ThemeIcon(icon);
  }
}

export class SkillNode extends vscode.TreeItem {
  constructor(
    readonly server: Server,
    readonly skill: ListedSkill,
  ) {
    const stored = skill.scope === "workspace" || skill.scope === "user";
    super(skill.name, vscode.TreeItemCollapsibleState[stored ? "Collapsed" : "None"]);
    const broken = vscode.languages
      .getDiagnostics(vscode.Uri.file(skill.path))
      .filter(({ code }) => code === "stale-reference").length;
    const { icon, color, words } = broken
      ? { icon: "warning", color: "list.warningForeground", words: counted(broken, "broken reference") }
      : STATES[skill.state];
    const inUse = skill.kind === "skill" && skill.state !== "archived";
    this.iconPath = new vscode.ThemeIcon(
      skill.kind === "memory" && !broken ? "note" : icon,
      color ? new vscode.ThemeColor(color) : undefined,
    );
    this.description = present(
      words,
      skill.trial && `trial: ${skill.trial.verdict}`,
      skill.verdict !== "safe" && `guard: ${skill.verdict}`,
      skill.pinned && "pinned",
      SCOPES[skill.scope],
    ).join(" · ");
    this.contextValue = present(
      inUse && "skill",
      inUse && stored && (skill.pinned ? "pinned" : "unpinned"),
      inUse && skill.scope,
      ["archived", "hidden", "stale"].includes(skill.state) && "dormant",
    ).join(" ");
    this.tooltip = present(
      skill.description,
      inUse &&
        `Offered ${counted(skill.offered, "time")}, loaded ${skill.loaded}; ${skill.successes} went well, ${skill.failures} badly.`,
      skill.trial && `Trial: ${trialSummary(skill.trial)}`,
      skill.path,
    ).join("\n\n");
    this.command = { title: "Open", command: "vscode.open", arguments: [vscode.Uri.file(skill.path)] };
  }

  async children(): Promise<Node[]> {
    const entries = await this.server.run("skills.log", { name: this.skill.name, limit: 100 });
    return entries.map((entry) => new ChangeNode(this.server, entry, false));
  }
}

export class ChangeNode extends vscode.TreeItem implements Change {
  readonly commit: string;

  constructor(
    readonly server: Server,
    entry: SkillLogEntry,
    readonly proposal: boolean,
  ) {
    // Under its skill, a subject need not name the skill again.
    super(proposal ? entry.subject : entry.subject.replace(/^\w+(\(.*?\))?: /, ""));
    this.commit = entry.commit;
    this.iconPath = new vscode.ThemeIcon(
      proposal ? "git-pull-request" : entry.reverted ? "discard" : "git-commit",
    );
    this.description = provenance(entry);
    this.contextValue = present(
      proposal ? "proposal" : !entry.reverted && "standing",
      entry.sessionId && "evidence",
    ).join(" ");
    this.tooltip = present(
      entry.reason || entry.subject,
      entry.quote && `Evidence: “${entry.quote}”`,
      present(entry.commit.slice(0, 8), entry.model, new Date(entry.date).toLocaleString()).join(" · "),
    ).join("\n\n");
    this.command = { title: "Show Change", command: "nightdesk.showChange", arguments: [this] };
  }
}

export type Node = GroupNode | SkillNode | ChangeNode;

export function provenance(entry: SkillLogEntry): string {
  return present(entry.reverted && "reverted", entry.origin, ago(entry.date)).join(" · ");
}

function present(...parts: (string | false | null | undefined)[]): string[] {
  return parts.filter((part): part is string => !!part);
}
