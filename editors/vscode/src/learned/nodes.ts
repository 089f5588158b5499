import * as vscode from "vscode";

import { ago, counted, trialSummary } from "../format";
import type { ListedSkill, SkillLogEntry } from "../protocol";
import type { Server } from "../server/server";
import { atLine } from "../ui";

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
  held: { icon: "shield", color: "list.warningForeground", words: "held until you allow it" },
  blocked: { icon: "shield", color: "list.errorForeground", words: "blocked" },
  broken: { icon: "error", color: "list.errorForeground", words: "cannot be read" },
};
const SCOPES: Partial<Record<ListedSkill["scope"], string>> = { user: "every workspace", found: "read only" };

export class GroupNode extends vscode.TreeItem {
  constructor(
    label: string,
    icon: string,
    private readonly members: Node[],
    expanded = true,
  ) {
    super(label, vscode.TreeItemCollapsibleState[expanded ? "Expanded" : "Collapsed"]);
    this.iconPath = new vscode.ThemeIcon(icon);
  }

  children(): Node[] {
    return this.members;
  }
}

/** A line that explains the row above it, and opens the place that it is about. */
export class ReasonNode extends vscode.TreeItem {
  constructor(text: string, description = "", place?: { path: string; line: number }) {
    super(text);
    this.description = description;
    this.tooltip = present(text, description).join("\n\n");
    this.iconPath = new vscode.ThemeIcon("info");
    if (place) this.command = opening(place.path, place.line);
  }
}

/** Stands in for the empty view's button, where the user's own skills fill the view. */
export class LearnNode extends vscode.TreeItem {
  constructor() {
    super("Learn from This Workspace");
    this.iconPath = new vscode.ThemeIcon("mortar-board");
    this.command = { title: "Learn", command: "nightdesk.learn" };
  }
}

export class SkillNode extends vscode.TreeItem {
  constructor(
    readonly server: Server,
    readonly skill: ListedSkill,
  ) {
    const stored = isStored(skill);
    super(
      skill.name,
      vscode.TreeItemCollapsibleState[skill.error ? "Expanded" : stored ? "Collapsed" : "None"],
    );
    const broken = vscode.languages
      .getDiagnostics(vscode.Uri.file(skill.path))
      .filter(({ code }) => code === "stale-reference").length;
    const { icon, color, words } = broken
      ? { icon: "warning", color: "list.warningForeground", words: counted(broken, "broken reference") }
      : STATES[skill.state];
    const inUse = skill.kind === "skill" && skill.state !== "archived" && !skill.error;
    this.iconPath = new vscode.ThemeIcon(
      skill.kind === "memory" && !broken && !skill.error ? "note" : icon,
      color ? new vscode.ThemeColor(color) : undefined,
    );
    this.description = present(
      words,
      skill.trial && `trial: ${skill.trial.verdict}`,
      skill.verdict === "caution" && "guard: caution",
      skill.folder && `in ${skill.folder}`,
      skill.pinned && "pinned",
      SCOPES[skill.scope],
    ).join(" · ");
    this.contextValue = present(
      inUse && "skill",
      inUse && stored && (skill.pinned ? "pinned" : "unpinned"),
      inUse && skill.scope,
      stored &&
        skill.kind === "skill" &&
        !["archived", "held", "blocked"].includes(skill.state) &&
        "archivable",
      skill.findings.length > 0 && "withheld",
      ["archived", "hidden", "stale"].includes(skill.state) && "dormant",
    ).join(" ");
    this.tooltip = present(
      skill.description,
      skill.error,
      inUse &&
        `Offered ${counted(skill.offered, "time")}, loaded ${skill.loaded}; ${skill.successes} went well, ${skill.failures} badly.`,
      skill.trial && `Trial: ${trialSummary(skill.trial)}`,
      skill.path,
    ).join("\n\n");
    this.command = opening(skill.path, skill.line);
  }

  async children(): Promise<Node[]> {
    const { name, error, findings } = this.skill;
    const reasons = findings.map(
      (found) => new ReasonNode(found.text || found.message, `line ${found.line}: ${found.message}`, found),
    );
    if (error && !reasons.length) reasons.push(new ReasonNode(error, "", this.skill));
    const params = { name, limit: 100, passive: true };
    const entries = isStored(this.skill) ? await this.server.run("skills.log", params).catch(() => []) : [];
    return [...reasons, ...entries.map((entry) => new ChangeNode(this.server, entry, false))];
  }
}

export class ChangeNode extends vscode.TreeItem implements Change {
  readonly commit: string;

  constructor(
    readonly server: Server,
    private readonly entry: SkillLogEntry,
    readonly proposal: boolean,
  ) {
    // Under its skill, a subject need not name the skill again.
    super(proposal ? entry.subject : entry.subject.replace(/^\w+(\(.*?\))?: /, ""));
    this.commit = entry.commit;
    if (proposal && entry.doubts.length) this.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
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
      ...entry.doubts,
      entry.checked.length > 0 && `Checked: ${entry.checked.join("; ")}`,
      present(entry.commit.slice(0, 8), entry.model, new Date(entry.date).toLocaleString()).join(" · "),
    ).join("\n\n");
    this.command = { title: "Show Change", command: "nightdesk.showChange", arguments: [this] };
  }

  /** Why it is only proposed. */
  children(): Node[] {
    return this.entry.doubts.map((doubt) => new ReasonNode(doubt));
  }
}

export type Node = GroupNode | SkillNode | ChangeNode | ReasonNode | LearnNode;

export function provenance(entry: SkillLogEntry): string {
  return present(entry.reverted && "reverted", entry.origin, ago(entry.date)).join(" · ");
}

export function isLearned(uri: vscode.Uri): boolean {
  return /\/(SKILL|MEMORY|USER)\.md$/.test(uri.path);
}

function isStored({ scope }: ListedSkill): boolean {
  return scope === "workspace" || scope === "user";
}

function opening(path: string, line: number): vscode.Command {
  return { title: "Open", command: "vscode.open", arguments: [vscode.Uri.file(path), atLine(line)] };
}

function present(...parts: (string | false | null | undefined)[]): string[] {
  return parts.filter((part): part is string => !!part);
}
