import * as vscode from "vscode";

import { tokensOf } from "../format";
import type { AskParams } from "../protocol";
import { InterruptedError, type Server } from "../server/server";
import { messageOf } from "../ui";
import { Timeline } from "./timeline";

const ALL_DAYS = 36_500;

/** One session, as the user takes part in it. */
export class Conversation {
  readonly timeline: Timeline;
  /** The first message, while the server has yet to name the session. */
  opening?: { prompt: string; named: Promise<void>; resolve(): void };
  private loading = Promise.resolve();
  private readonly asks = new Set<vscode.CancellationTokenSource>();

  constructor(
    readonly server: Server,
    private readonly notify: () => void,
    public sessionId?: string,
  ) {
    this.timeline = new Timeline(notify);
    if (sessionId) this.loading = this.load(sessionId);
  }

  get busy(): boolean {
    return this.asks.size > 0;
  }

  /** While a turn runs, this steers it. */
  async send(params: AskParams, place?: string): Promise<void> {
    const ask = new vscode.CancellationTokenSource();
    this.asks.add(ask);
    await this.loading;
    this.timeline.add({ kind: "user", text: params.prompt, place, images: params.images?.length ?? 0 });
    while (this.opening) await this.opening.named;
    const opening = this.sessionId ? undefined : this.open(params.prompt);
    try {
      const answer = await this.server.run("ask", { ...params, sessionId: this.sessionId }, ask.token);
      // With no session, no event could have told of the failure.
      if (answer.stop === "error" && !this.sessionId) this.timeline.note("error", answer.text);
    } catch (error) {
      const resumable = error instanceof InterruptedError;
      if (resumable) this.timeline.settle();
      if (!(error instanceof vscode.CancellationError) && (!resumable || this.asks.size === 1)) {
        this.timeline.note("error", messageOf(error), { resumable: resumable && !!this.sessionId });
      }
    } finally {
      if (opening && this.opening === opening) this.name(undefined);
      this.asks.delete(ask);
      this.notify();
    }
  }

  name(sessionId: string | undefined): void {
    this.sessionId = sessionId;
    this.opening?.resolve();
    this.opening = undefined;
  }

  stop(): void {
    for (const ask of this.asks) ask.cancel();
  }

  private open(prompt: string): Conversation["opening"] {
    let resolve = (): void => undefined;
    const named = new Promise<void>((done) => (resolve = done));
    return (this.opening = { prompt, named, resolve });
  }

  private async load(sessionId: string): Promise<void> {
    try {
      this.timeline.replay((await this.server.run("sessions.show", { sessionId })).messages);
      for (const { usage } of await this.server.run("usage", { sessionId, days: ALL_DAYS })) {
        this.timeline.meter.tokens += tokensOf(usage);
        this.timeline.meter.cost += usage.cost;
      }
      this.notify();
    } catch (error) {
      this.sessionId = undefined;
      this.timeline.note("info", `The session could not be resumed. ${messageOf(error)}`);
    }
  }
}
