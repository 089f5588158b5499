import * as vscode from "vscode";

import { contextOf, labelOf, type Place } from "../editing/context";
import type { Answer, AskParams, Commands, WorkspaceStatus } from "../protocol";
import { InterruptedError, type Server } from "../server/server";
import { messageOf, RemediableError } from "../ui";
import type { Choices, Chosen } from "./choices";
import { loadHistory } from "./history";
import { CONTINUE, remedyButtons, RETRY } from "./notes";
import { Timeline } from "./timeline";

export type Scope = Pick<Commands["changes"]["params"], "messageId" | "wholeSession">;

/** One session, as the user takes part in it. */
export class Conversation {
  timeline: Timeline;
  /** The first message, while the server has yet to name the session. */
  opening?: { prompt: string; named: Promise<void>; resolve(): void };
  private ownStatus?: WorkspaceStatus;
  private lastSent?: { params: AskParams; place?: string };
  private loading = Promise.resolve();
  private readonly asks = new Set<vscode.CancellationTokenSource>();

  constructor(
    readonly server: Server,
    private readonly choices: Choices,
    private readonly notify: () => void,
    public sessionId?: string,
  ) {
    this.timeline = new Timeline(notify);
    void this.reload();
  }

  get busy(): boolean {
    return this.asks.size > 0;
  }

  /** The mode and model in force. Undefined until the server has told them. */
  get status(): WorkspaceStatus | undefined {
    const { status } = this.server;
    if (this.sessionId) return this.ownStatus;
    const { approval, model } = this.choices.get();
    return status && { ...status, approval: approval ?? status.approval, model: model ?? status.model };
  }

  sendAbout(place: Place | undefined, params: AskParams, problems?: vscode.Diagnostic[]): Promise<void> {
    const label = place && !place.range.isEmpty ? labelOf(place) : undefined;
    return this.send({ ...params, context: place && contextOf(place, problems) }, label);
  }

  /** While a turn runs, this steers it. */
  async send(params: AskParams, place?: string): Promise<void> {
    await this.takeTurn(async (token) => {
      this.lastSent = { params, place };
      this.timeline.add({ kind: "user", text: params.prompt, place, images: params.images?.length ?? 0 });
      while (this.opening) await this.opening.named;
      if (this.sessionId) return this.server.run("ask", { ...params, sessionId: this.sessionId }, token);
      const opening = this.open(params.prompt);
      try {
        return await this.server.run("ask", { ...params, ...this.choices.get() }, token);
      } finally {
        if (this.opening === opening) this.name(undefined);
      }
    });
  }

  /** Takes up a turn that failed or was cut short. A message that never reached the session is sent again. */
  async resume(): Promise<void> {
    const last = this.timeline.items.findLast((item) => item.kind === "user");
    if (this.lastSent && !last?.logged) await this.send(this.lastSent.params, this.lastSent.place);
    else await this.send({ prompt: "Continue." });
  }

  async acceptPlan(): Promise<void> {
    await this.takeTurn((token) => this.server.run("plan.accept", { sessionId: this.sessionId }, token));
  }

  async configure(chosen: Chosen): Promise<void> {
    while (this.opening) await this.opening.named;
    const { sessionId } = this;
    if (sessionId) this.ownStatus = await this.server.run("configure", { ...chosen, sessionId });
    await this.choices.set(chosen);
    this.notify();
  }

  async changes(scope: Scope): Promise<Commands["changes"]["result"]> {
    const { server, sessionId } = this;
    return sessionId ? server.run("changes", { ...scope, sessionId }) : [];
  }

  /** Brings the turns' summaries up to date, after changes to these files were taken back or redone. */
  async refreshSummaries(paths: string[]): Promise<void> {
    const { timeline } = this;
    for (const item of timeline.items) {
      if (item.kind === "changes" && item.messageId && item.paths.some((path) => paths.includes(path)))
        timeline.summarise(await this.changes({ messageId: item.messageId }), item);
    }
  }

  async refreshStatus(): Promise<void> {
    const { sessionId } = this;
    if (sessionId)
      this.ownStatus = await this.server.run("status", { sessionId }).catch(() => this.ownStatus);
    this.notify();
  }

  /** Shows the session as its log has it. */
  reload(): Promise<void> {
    const { server, sessionId } = this;
    if (!sessionId) return this.loading;
    const timeline = (this.timeline = new Timeline(this.notify));
    return (this.loading = Promise.all([loadHistory(timeline, server, sessionId), this.refreshStatus()]).then(
      this.notify,
      (error) => {
        this.sessionId = undefined;
        timeline.note("info", `The session could not be resumed. ${messageOf(error)}`);
      },
    ));
  }

  name(sessionId: string | undefined): void {
    this.ownStatus = this.status;
    this.sessionId = sessionId;
    this.opening?.resolve();
    this.opening = undefined;
  }

  stop(): void {
    for (const ask of this.asks) ask.cancel();
  }

  private async takeTurn(run: (token: vscode.CancellationToken) => Promise<Answer>): Promise<void> {
    const ask = new vscode.CancellationTokenSource();
    this.asks.add(ask);
    await this.loading;
    try {
      const { stop, text } = await run(ask.token);
      if (stop === "error") this.timeline.fail(text, [RETRY]);
    } catch (error) {
      if (error instanceof InterruptedError) {
        this.timeline.settle();
        this.timeline.fail(error.message, [this.sessionId ? CONTINUE : RETRY]);
      } else if (!(error instanceof vscode.CancellationError)) {
        this.timeline.fail(messageOf(error), [
          ...(error instanceof RemediableError ? remedyButtons(error) : []),
          RETRY,
        ]);
      }
    } finally {
      this.asks.delete(ask);
      this.notify();
    }
  }

  private open(prompt: string): Conversation["opening"] {
    let resolve = (): void => undefined;
    const named = new Promise<void>((done) => (resolve = done));
    return (this.opening = { prompt, named, resolve });
  }
}
