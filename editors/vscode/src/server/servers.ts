import * as vscode from "vscode";

import type { Event } from "../protocol";
import { pick } from "../ui";
import type { Handlers } from "./client";
import { type Host, Server } from "./server";

const SETTLE_MS = 300;

/** One server for each workspace folder. */
export class Servers {
  all: Server[] = [];
  readonly log = vscode.window.createOutputChannel("Nightdesk", { log: true });
  private readonly changes = new vscode.EventEmitter<Server | undefined>();
  private readonly events = new vscode.EventEmitter<{ server: Server; event: Event }>();
  /** A server's state or status changed; without one, the set of folders did. */
  readonly onChange = this.changes.event;
  readonly onEvent = this.events.event;
  private readonly statuses = new vscode.EventEmitter<Server>();
  /** A server has told which settings are in force. */
  readonly onStatus = this.statuses.event;
  private readonly host: Host;
  private settling?: NodeJS.Timeout;

  constructor(context: vscode.ExtensionContext, handlers: (server: Server) => Handlers) {
    this.host = {
      context,
      handlers,
      log: this.log,
      changed: (server) => this.changes.fire(server),
      toldStatus: (server) => this.statuses.fire(server),
      heard: (server, event) => this.events.fire({ server, event }),
    };
  }

  start(): void {
    const { subscriptions, secrets } = this.host.context;
    subscriptions.push(
      this.log,
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.followFolders()),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("nightdesk") && this.reconfigure(),
      ),
      vscode.lm.onDidChangeChatModels(() =>
        this.all.map((server) => server.status && server.refreshStatus()),
      ),
      secrets.onDidChange(() => this.reconfigure()),
    );
    this.followFolders();
  }

  async restart(): Promise<void> {
    await Promise.all(this.all.map((server) => server.restart()));
  }

  async stop(): Promise<void> {
    await Promise.all(this.all.map((server) => server.stop()));
  }

  of(uri: vscode.Uri | undefined): Server | undefined {
    const folder = uri && vscode.workspace.getWorkspaceFolder(uri);
    return this.all.find((server) => server.folder.uri.toString() === folder?.uri.toString());
  }

  /** One server for each store. The folders of one repository share their skills and sessions. */
  get byStore(): Server[] {
    const storeOf = (server: Server) => server.status?.store ?? server.folder.uri.fsPath;
    return this.all.filter(
      (server) => server === this.all.find((other) => storeOf(other) === storeOf(server)),
    );
  }

  /** The server of a folder that the server names, if that folder is open. */
  at(root: string): Server | undefined {
    return this.all.find((server) => server.status?.root === root);
  }

  /** The only one, or the one that the user picks. */
  async pick(among = this.all): Promise<Server> {
    const [first, second] = among;
    if (!first) throw new Error("Open a folder to use Nightdesk.");
    if (!second) return first;
    const items = among.map((server) => ({
      label: server.folder.name,
      description: server.folder.uri.fsPath,
      server,
    }));
    return (await pick(items, { placeHolder: "Which folder?" })).server;
  }

  private followFolders(): void {
    const before = this.all;
    this.all = (vscode.workspace.workspaceFolders ?? [])
      .filter((folder) => folder.uri.scheme === "file")
      .map((folder) => this.of(folder.uri) ?? new Server(folder, this.host));
    for (const server of before) if (!this.all.includes(server)) void server.stop();
    for (const server of this.all) if (!before.includes(server)) void server.restart();
    this.changes.fire(undefined);
  }

  /** Settings are saved one by one, and should cost one restart. */
  private reconfigure(): void {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.all.forEach((server) => server.settingsChanged()), SETTLE_MS);
  }
}
