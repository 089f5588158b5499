import { basename, dirname } from "node:path";

import * as vscode from "vscode";

import type { ListedSkill } from "../protocol";
import type { Server } from "../server/server";
import type { Servers } from "../server/servers";
import { messageOf } from "../ui";
import { ChangeNode, GroupNode, isLearned, LearnNode, type Node, SkillNode } from "./nodes";

const VIEW = "nightdesk.learned";
const SETTLE_MS = 200;

/**
 * The view "What It Learned". While VS Code redraws a tree, its buttons lose their rows. So the rows are
 * fetched first, and the tree is redrawn only if they differ.
 */
export class LearnedTree implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view = vscode.window.createTreeView(VIEW, { treeDataProvider: this });
  private readonly registrations: vscode.Disposable;
  private drawn?: { roots: Node[]; summary: string };
  private fetching = Promise.resolve();
  private settling?: NodeJS.Timeout;

  constructor(private readonly servers: Servers) {
    this.registrations = vscode.Disposable.from(
      this.view,
      this.view.onDidChangeVisibility(() => this.refreshSoon()),
      // A turn or a review has ended, and with it a skill's standing may have changed.
      servers.onChange((server) => (!server || server.state === "idle") && this.refreshSoon()),
      servers.onEvent(({ event }) => event.type === "skillCommitted" && this.refreshSoon()),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => isLearned(uri) && this.refreshSoon()),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.some(isLearned) && this.refreshSoon()),
      // The command line may have been at work.
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.refreshSoon()),
    );
  }

  /** The user asked, so a store that was deleted or damaged is also restored. */
  refresh(): void {
    if (this.view.visible)
      void vscode.window.withProgress({ location: { viewId: VIEW } }, () => this.fetch(false));
  }

  getTreeItem(node: Node): Node {
    return node;
  }

  async getChildren(node?: Node): Promise<Node[]> {
    if (node) return "children" in node ? node.children() : [];
    if (!this.drawn) await this.fetch();
    return this.drawn?.roots ?? [];
  }

  dispose(): void {
    clearTimeout(this.settling);
    this.registrations.dispose();
  }

  private refreshSoon(): void {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => void (this.view.visible && this.fetch()), SETTLE_MS);
  }

  private fetch(passive = true): Promise<void> {
    return (this.fetching = this.fetching.then(async () => {
      try {
        const stores = await Promise.all(this.servers.byStore.map((server) => contents(server, passive)));
        this.view.message = undefined;
        const groups = stores.map(
          ({ server, nodes }) => new GroupNode(storeName(server), "root-folder", nodes),
        );
        this.draw(
          stores.length > 1 ? groups : stores.flatMap(({ nodes }) => nodes),
          stores.map(({ latest }) => latest),
        );
      } catch (error) {
        this.view.message = messageOf(error);
        this.draw([], []);
      }
    }));
  }

  private draw(roots: Node[], latestCommits: unknown[]): void {
    const [before, summary] = [this.drawn, JSON.stringify([latestCommits, roots.map(appearance)])];
    if (summary === before?.summary) return;
    this.drawn = { roots, summary };
    if (before) this.changes.fire(undefined);
  }
}

async function contents(
  server: Server,
  passive: boolean,
): Promise<{ server: Server; nodes: Node[]; latest?: string }> {
  const proposals = await server.run("skills.proposals", { passive });
  const [listed, [latest]] = await Promise.all([
    server.run("skills.list", { all: true, passive: true }),
    server.run("skills.log", { limit: 1, passive: true }),
  ]);
  const nodes = (wanted: (skill: ListedSkill) => boolean) =>
    listed.filter(wanted).map((skill) => new SkillNode(server, skill));
  const group = (label: string, icon: string, members: Node[], expanded = false) =>
    members.length ? [new GroupNode(label, icon, members, expanded)] : [];

  const proposed = proposals.map((entry) => new ChangeNode(server, entry, true));
  const archived = nodes((skill) => skill.state === "archived");
  const bundled = nodes((skill) => skill.scope === "bundled");
  const learned = [
    ...group("Proposals", "inbox", proposed, true),
    ...nodes((skill) => skill.kind === "memory"),
    ...nodes((skill) => skill.kind === "skill" && skill.state !== "archived" && skill.scope !== "bundled"),
    ...group("Archived", "archive", archived),
  ];
  const invitation =
    proposed.length || listed.some(({ scope }) => scope === "workspace") ? [] : [new LearnNode()];
  // Alone, the built-in skills would hide the words that explain an empty view.
  const all = learned.length ? [...invitation, ...learned, ...group("Built In", "package", bundled)] : [];
  return { server, nodes: all, latest: latest?.commit };
}

function storeName(server: Server): string {
  return server.status ? basename(dirname(server.status.store)) : server.folder.name;
}

function appearance(node: Node): unknown[] {
  const members = node instanceof GroupNode ? node.children().map(appearance) : [];
  return [node.label, node.description, node.tooltip, node.contextValue, members];
}
