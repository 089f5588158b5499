import { compact, tokensOf } from "../format";
import type { Event, ShownMessage, ToolStart } from "../protocol";
import type { Item, Meter, NoteItem, TextItem, ToolItem } from "./bridge";

const OUTPUT_CHARACTERS = 20_000;

/** What the chat shows of one session, built from its log and then from events. */
export class Timeline {
  readonly items: Item[] = [];
  readonly meter: Meter = { tokens: 0, cost: 0, contextTokens: 0, contextWindow: 0 };
  private readonly places = new Map<Item, number>();
  private readonly changed = new Set<Item>();
  private readonly running = new Map<string, { call: ToolItem; top: ToolItem }>();
  private readonly blocks = new Map<string, TextItem>();

  constructor(private readonly notify: () => void) {}

  add<T extends Item>(item: T): T {
    this.places.set(item, this.items.push(item) - 1);
    this.touch(item);
    return item;
  }

  note(icon: string, text: string, more: Partial<NoteItem> = {}): void {
    this.add({ kind: "note", icon, text, ...more });
  }

  takeChanges(): [number, Item][] {
    const changes = [...this.changed].map((item): [number, Item] => [this.places.get(item) ?? 0, item]);
    this.changed.clear();
    return changes;
  }

  replay(messages: ShownMessage[]): void {
    for (const { role, text, images, calls, callId, outcome } of messages) {
      if (role === "user") this.add({ kind: "user", text, images });
      else if (role === "tool") this.endCall("", callId, outcome, text);
      else if (text) this.add({ kind: "reply", text });
      for (const call of calls) this.startCall(call);
    }
    this.settle();
  }

  hear(event: Event): void {
    switch (event.type) {
      case "text":
      case "reasoning":
        return this.stream(event.type === "text" ? "reply" : "reasoning", event.block, event.text);
      case "retry":
        for (const block of event.void) this.rewrite(block, () => "");
        return this.note("sync", `Trying again in ${Math.ceil(event.waitSeconds)} s. ${event.reason}`);
      case "toolStart":
        return this.startCall(event);
      case "toolOutput": {
        const found = this.running.get(key(event.subagent, event.callId));
        if (!found) return;
        found.call.output = (found.call.output + event.text).slice(-OUTPUT_CHARACTERS);
        return this.touch(found.top);
      }
      case "toolEnd":
        return this.endCall(event.subagent, event.callId, event.outcome, event.result);
      case "usage":
        this.meter.tokens += tokensOf(event.usage);
        this.meter.cost += event.usage.cost;
        if (event.contextTokens) {
          Object.assign(this.meter, {
            contextTokens: event.contextTokens,
            contextWindow: event.contextWindow,
          });
        }
        return this.notify();
      case "compaction":
        if (event.subagent) return;
        this.meter.contextTokens = event.tokensAfter;
        return this.note(
          "fold",
          `Compacted from ${compact(event.tokensBefore)} to ${compact(event.tokensAfter)} tokens.`,
        );
      case "skillsOffered":
        return this.note("book", `Matching skills: ${event.skills.map((skill) => skill.name).join(", ")}`, {
          detail: event.skills.map((skill) => `${skill.name}: ${skill.why}`).join("\n"),
        });
      case "skillCommitted":
        return void this.add({
          kind: "lesson",
          text: event.subject,
          commit: event.commit,
          proposal: event.proposal,
        });
      case "notice":
        return this.note("info", event.message);
      case "error":
        return this.note("error", event.message);
      case "turnEnd":
        this.settle();
        if (event.stop === "cancelled") this.note("stop-circle", "Stopped.");
        if (event.stop === "budget") this.note("warning", "The turn reached its limit.", { resumable: true });
    }
  }

  rule(commit: string, ruling: string): void {
    for (const item of this.items) {
      if (item.kind === "lesson" && item.commit === commit) this.touch(Object.assign(item, { ruling }));
    }
  }

  /** Nothing is under way any more. */
  settle(): void {
    for (const { call, top } of this.running.values()) {
      call.outcome = "failed";
      this.touch(top);
    }
    this.running.clear();
    this.blocks.clear();
  }

  private stream(kind: TextItem["kind"], block: string, text: string): void {
    if (this.blocks.has(block)) this.rewrite(block, (before) => before + text);
    else this.blocks.set(block, this.add({ kind, text }));
  }

  private rewrite(block: string, change: (before: string) => string): void {
    const item = this.blocks.get(block);
    if (item) this.touch(Object.assign(item, { text: change(item.text) }));
  }

  private startCall({ callId, kind, label, title, subagent }: ToolStart): void {
    const call: ToolItem = { kind: "tool", toolKind: kind, label, title, output: "", steps: [] };
    const parent = this.running.get(key("", subagent))?.call;
    parent?.steps.push(call);
    const top = parent ?? this.add(call);
    this.running.set(key(subagent, callId), { call, top });
    this.touch(top);
  }

  private endCall(subagent: string, callId: string, outcome: ToolItem["outcome"], result: string): void {
    const found = this.running.get(key(subagent, callId));
    if (!found) return;
    this.running.delete(key(subagent, callId));
    const output = result.length > OUTPUT_CHARACTERS ? `${result.slice(0, OUTPUT_CHARACTERS)}\n…` : result;
    Object.assign(found.call, { outcome, output });
    this.touch(found.top);
  }

  private touch(item: Item): void {
    this.changed.add(item);
    this.notify();
  }
}

function key(subagent: string, callId: string): string {
  return `${subagent}\n${callId}`;
}
