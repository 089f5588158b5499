import { randomUUID } from "node:crypto";

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { withoutShellAdvice } from "../advice";
import {
  type Commands,
  EVENT,
  type Event,
  type Remedy,
  type Status,
  type WorkspaceStatus,
} from "../protocol";
import { inert, messageOf, RejectedError, RemediableError } from "../ui";
import { Client, type Handlers } from "./client";
import { findServer, NotInstalledError } from "./executable";
import { launchSettings } from "./settings";

const MOST_CRASHES = 4;
const CRASH_WINDOW_MS = 180_000;
const SHUTDOWN_MS = 5_000;
const REST_MS = 1_000;

export interface Host {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  handlers(server: Server): Handlers;
  changed(server: Server): void;
  toldStatus(server: Server): void;
  heard(server: Server, event: Event): void;
}

export class InterruptedError extends Error {
  override message = "The server stopped in the middle of this.";
}

/** The server process of one workspace folder. */
export class Server {
  state: Status["state"] | "starting" | "stopped" = "starting";
  status?: WorkspaceStatus;
  /** Why it is stopped, or cannot use its settings. */
  problem?: string;
  installed = true;
  /** The long commands under way, such as a trial. They leave the state at "idle". */
  busy = 0;
  /** The settings have changed, and a restart waits for the work in hand. */
  outdated = false;
  private client: Promise<Client | undefined> = Promise.resolve(undefined);
  private crashes: number[] = [];
  /** All commands under way. */
  private pending = 0;

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    private readonly host: Host,
  ) {}

  /** What mends its `problem`. */
  get remedy(): Remedy {
    const [title, command] = this.installed
      ? ["Restart Server", "restart"]
      : ["Install Server", "installServer"];
    return { title, command, argument: {}, askFor: "" };
  }

  async run<N extends keyof Commands>(
    name: N,
    params: Commands[N]["params"],
    token?: vscode.CancellationToken,
    report?: (message: string) => void,
  ): Promise<Commands[N]["result"]> {
    const client = await this.client;
    if (!client) throw new RemediableError(this.problem ?? "", this, this.remedy);
    // With a token of ours, the client adds no spinner of its own to the status bar.
    const workDoneToken = randomUUID();
    const progress = client.onProgress(lsp.WorkDoneProgress.type, workDoneToken, (step) => {
      if (step.kind === "report" && step.message) report?.(step.message);
    });
    this.pending++;
    try {
      const request = { command: `nightdesk.${name}`, arguments: [params], workDoneToken };
      return (await client.sendRequest(
        lsp.ExecuteCommandRequest.type,
        request,
        token,
      )) as Commands[N]["result"];
    } catch (error) {
      if (token?.isCancellationRequested) throw new vscode.CancellationError();
      if (!(error instanceof lsp.ResponseError)) throw error;
      if (error.code === lsp.ErrorCodes.PendingResponseRejected) throw new InterruptedError();
      const { remedy, rejected } = (error.data ?? {}) as { remedy?: Remedy; rejected?: boolean };
      if (rejected && !remedy) throw new RejectedError(error.message);
      throw remedy ? new RemediableError(withoutShellAdvice(error.message), this, remedy) : error;
    } finally {
      progress.dispose();
      this.pending--;
      this.restartAfterRest();
    }
  }

  /** A long command, with progress and a button to cancel it. */
  async runLong<N extends keyof Commands>(
    title: string,
    name: N,
    params: Commands[N]["params"],
  ): Promise<Commands[N]["result"]> {
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: inert(title),
      cancellable: true,
    };
    this.busy++;
    this.host.changed(this);
    try {
      return await vscode.window.withProgress(options, (progress, token) =>
        this.run(name, params, token, (message) => progress.report({ message: inert(message) })),
      );
    } finally {
      this.busy--;
      this.host.changed(this);
    }
  }

  /** Sends part of the answer to one of the server's requests. */
  async progress(token: string, value: string): Promise<void> {
    await (await this.client)?.sendProgress(new lsp.ProgressType<string>(), token, value);
  }

  async refreshStatus(): Promise<void> {
    try {
      this.status = await this.run("status", {});
      this.problem = undefined;
      this.host.toldStatus(this);
    } catch (error) {
      this.problem = messageOf(error);
    }
    this.host.changed(this);
  }

  /** Restarts with the new settings, once the work in hand is done. */
  settingsChanged(): void {
    this.outdated = true;
    this.restartIfDue();
    this.host.changed(this);
  }

  async restart(): Promise<void> {
    this.outdated = false;
    this.enter("starting");
    const starting = this.end().then(() => this.launch());
    this.client = starting;
    if ((await starting) && this.client === starting) await this.refreshStatus();
  }

  async stop(): Promise<void> {
    this.outdated = false;
    const ending = this.end();
    this.client = Promise.resolve(undefined);
    this.enter("stopped", "The server was stopped.");
    await ending;
  }

  private async end(): Promise<void> {
    const client = await this.client;
    await client?.dispose(SHUTDOWN_MS).catch(() => undefined);
  }

  private async launch(): Promise<Client | undefined> {
    try {
      const command = await findServer(this.host.context);
      const { options, env } = await launchSettings(this.host.context.secrets);
      const executable = { command, args: ["lsp"], options: { env, cwd: this.folder.uri.fsPath } };
      let started = false;
      const client = new Client(this.folder, executable, {
        initializationOptions: options,
        initializationFailedHandler: () => false,
        outputChannel: this.host.log,
        errorHandler: {
          error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
          closed: () => {
            if (started) setTimeout(() => this.crashed());
            return { action: lsp.CloseAction.DoNotRestart, message: "The server ended.", handled: true };
          },
        },
      });
      client.onNotification(EVENT, (event: Event) => this.hear(event));
      client.serve(this.host.handlers(this));
      await client.start().catch(() => {
        throw new Error(`${command} did not start. “Nightdesk: Show Log” says why.`);
      });
      started = this.installed = true;
      this.enter("idle");
      return client;
    } catch (error) {
      this.installed = !(error instanceof NotInstalledError);
      this.enter("stopped", messageOf(error));
      return undefined;
    }
  }

  private crashed(): void {
    this.crashes = [...this.crashes.filter((time) => time > Date.now() - CRASH_WINDOW_MS), Date.now()];
    if (this.crashes.length <= MOST_CRASHES) return void this.restart();
    this.client = Promise.resolve(undefined);
    this.enter("stopped", "The server keeps crashing. “Nightdesk: Show Log” says why.");
  }

  private hear(event: Event): void {
    if ("remedy" in event && event.remedy) event.message = withoutShellAdvice(event.message);
    this.host.heard(this, event);
    if (event.type !== "status" || this.state === "starting") return;
    this.enter(event.state);
    this.restartAfterRest();
  }

  /** A review can begin a moment after its turn has ended. */
  private restartAfterRest(): void {
    if (this.outdated) setTimeout(() => this.restartIfDue(), REST_MS);
  }

  private restartIfDue(): void {
    const busy = this.pending > 0 || this.state === "working" || this.state === "reviewing";
    if (this.outdated && !busy) void this.restart();
  }

  private enter(state: Server["state"], problem?: string): void {
    [this.state, this.problem] = [state, problem];
    this.host.changed(this);
  }
}
