import * as vscode from "vscode";

import type { ListedSkill } from "../protocol";
import type { Server } from "../server/server";
import type { Servers } from "../server/servers";
import { messageOf } from "../ui";
import { ChangeNode, GroupNode, type Node, SkillNode } from "./nodes";

const SETTLE_MS = 200;

export class LearnedTree implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view = vscode.window.createTreeView("nightdesk.learned", { treeDataProvider: this });
  private readonly registrations: vscode.Disposable;
  private settling?: NodeJS.Timeout;

  constructor(private readonly servers: Servers) {
    this.registrations = vscode.Disposable.from(
      this.view,
      // A turn or a review has ended, and with it a skill's standing may have changed.
      servers.onChange((server) => (!server || server.state === "idle") && this.refresh()),
      servers.onEvent(({ event }) => event.type === "skillCommitted" && this.refresh()),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => isLearned(uri) && this.refresh()),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.some(isLearned) && this.refresh()),
      // The command line may have been at work.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.refresh()),
    );
  }

  refresh(): void {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.changes.fire(undefined), SETTLE_MS);
  }

  getTreeItem(node: Node): Node {
    return node;
  }

  async getChildren(node?: Node): Promise<Node[]> {
    try {
      if (node) return "children" in node ? await node.children() : [];
      this.view.message = undefined;
      const [first, second] = this.servers.all;
      if (!second) return first ? await contents(first) : [];
      return this.servers.all.map(
        (server) => new GroupNode(server.folder.name, "root-folder", () => contents(server)),
      );
    } catch (error) {
      this.view.message = messageOf(error);
      return [];
    }
  }

  dispose(): void {
    clearTimeout(this.settling);
    this.registrations.dispose();
  }
}

async function contents(server: Server): Promise<Node[]> {
  const [listed, proposals] = await Promise.all([
    server.run("skills.list", { all: true }),
    server.run("skills.proposals", {}),
  ]);
  const nodes = (wanted: (skill: ListedSkill) => boolean) =>
    listed.filter(wanted).map((skill) => new SkillNode(server, skill));
  const group = (label: string, icon: string, members: Node[], expanded = false) =>
    members.length ? [new GroupNode(label, icon, () => members, expanded)] : [];

  const learned = [
    ...group(
      "Proposals",
      "inbox",
      proposals.map((entry) => new ChangeNode(server, entry, true)),
      true,
    ),
    ...nodes((skill) => skill.kind === "memory"),
    ...nodes((skill) => skill.kind === "skill" && skill.state !== "archived" && skill.scope !== "bundled"),
    ...group(
      "Archived",
      "archive",
      nodes((skill) => skill.state === "archived"),
    ),
  ];
  // Alone, the built-in skills would hide the words that explain an empty view.
  return learned.length
    ? [
        ...learned,
        ...group(
          "Built In",
          "package",
          nodes((skill) => skill.scope === "bundled"),
        ),
      ]
    : [];
}

export function isLearned(uri: vscode.Uri): boolean {
  return /\/(SKILL|MEMORY|USER)\.md$/.test(uri.path);
}
