import * as vscode from "vscode";

import { activePlace, type Place } from "../editing/context";
import type { Event } from "../protocol";
import type { Server } from "../server/server";
import type { Servers } from "../server/servers";
import { Choices } from "./choices";
import { Conversation } from "./conversation";
import { showEvent } from "./events";

/** Each folder's conversation, and those that go on working after the user has turned to another. */
export class Chats {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onChange = this.changes.event;
  private readonly shown = new Map<Server, Conversation>();
  private live: Conversation[] = [];
  private chosen?: Server;

  constructor(
    readonly servers: Servers,
    private readonly memory: vscode.Memento,
  ) {
    servers.onEvent(({ server, event }) => this.hear(server, event));
    servers.onChange(() => this.changes.fire());
    servers.onStatus((server) => {
      void new Choices(memory, server).dropLapsed();
      for (const each of this.live) if (each.server === server) void each.refreshStatus();
    });
  }

  /** Undefined where no folder is open. */
  get current(): Conversation | undefined {
    if (!this.chosen || !this.servers.all.includes(this.chosen)) {
      this.chosen = this.servers.of(vscode.window.activeTextEditor?.document.uri) ?? this.servers.all[0];
    }
    const server = this.chosen;
    return server && (this.shown.get(server) ?? this.open(server, this.memory.get(memoryKey(server))));
  }

  /** The active file, if it belongs to the current conversation's folder. */
  get place(): Place | undefined {
    const place = activePlace();
    return place && this.servers.of(place.document.uri) === this.current?.server ? place : undefined;
  }

  get all(): Conversation[] {
    return this.live;
  }

  /** The conversation of this folder, or else the current one. */
  turnTo(server?: Server): Conversation {
    this.chosen = server ?? this.chosen;
    const conversation = this.current;
    if (!conversation) throw new Error("Open a folder to use Nightdesk.");
    this.changes.fire();
    return conversation;
  }

  /** The current conversation, for a command that needs a session. */
  started(): { conversation: Conversation; sessionId: string } {
    const conversation = this.turnTo();
    if (!conversation.sessionId) throw new Error("This chat has no session yet.");
    return { conversation, sessionId: conversation.sessionId };
  }

  /** Without an id, a new session. */
  open(server: Server, sessionId?: string): Conversation {
    const conversation =
      this.find(server, sessionId) ??
      new Conversation(server, new Choices(this.memory, server), () => this.changes.fire(), sessionId);
    this.chosen = server;
    this.shown.set(server, conversation);
    this.live = [...new Set([...this.live.filter((other) => other.busy), ...this.shown.values()])];
    void this.memory.update(memoryKey(server), sessionId);
    this.changes.fire();
    return conversation;
  }

  find(server: Server, sessionId?: string): Conversation | undefined {
    return sessionId
      ? this.live.find((each) => each.server === server && each.sessionId === sessionId)
      : undefined;
  }

  /** The conversation that shows an event. A first turn can fail, or give notice, before it has a session. */
  concerned(server: Server, { type, sessionId }: Event): Conversation | undefined {
    const early = type === "error" || type === "notice";
    return (
      this.find(server, sessionId) ??
      this.live.find((each) => early && each.server === server && each.opening)
    );
  }

  private hear(server: Server, event: Event): void {
    if (event.type === "turnStart" && !this.find(server, event.sessionId)) {
      const opener = this.live.find(
        (each) => each.server === server && each.opening?.prompt === event.prompt,
      );
      opener?.name(event.sessionId);
      if (opener === this.shown.get(server)) void this.memory.update(memoryKey(server), event.sessionId);
    }
    const conversation = this.concerned(server, event);
    if (conversation) showEvent(conversation.timeline, event);
    if (event.type === "turnStart") void conversation?.refreshStatus();
    if (event.type === "skillCommitted" && event.proposal) {
      server.run("skills.diff", { target: event.commit }).then(
        ({ entry }) => conversation?.timeline.amendLesson(event.commit, { doubts: entry.doubts }),
        () => undefined, // It has been decided already.
      );
    }
  }
}

function memoryKey(server: Server): string {
  return `session:${server.folder.uri.toString()}`;
}
