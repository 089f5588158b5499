import type { ToolEnd, ToolOutput, ToolStart } from "../protocol";
import type { Item, ToolItem } from "./bridge";

const OUTPUT_CHARACTERS = 20_000;

interface Host {
  add(item: ToolItem): ToolItem;
  touch(item: Item): void;
}

/** A timeline's rows for tool calls. A subagent's calls lie inside the row that started it. */
export class ToolRows {
  private readonly running = new Map<string, { call: ToolItem; top: ToolItem }>();

  constructor(private readonly timeline: Host) {}

  start({ callId, kind, label, title, subagent, locations }: ToolStart): void {
    const call: ToolItem = {
      kind: "tool",
      toolKind: kind,
      label,
      title,
      output: "",
      steps: [],
      location: locations[0],
    };
    const parent = this.running.get(key("", subagent))?.call;
    parent?.steps.push(call);
    const top = parent ?? this.timeline.add(call);
    this.running.set(key(subagent, callId), { call, top });
    this.timeline.touch(top);
  }

  write({ subagent, callId, text }: ToolOutput): void {
    const found = this.running.get(key(subagent, callId));
    if (!found) return;
    found.call.output = (found.call.output + text).slice(-OUTPUT_CHARACTERS);
    this.timeline.touch(found.top);
  }

  end({ subagent, callId, outcome, result, locations }: Omit<ToolEnd, "type" | "sessionId" | "diff">): void {
    const found = this.running.get(key(subagent, callId));
    if (!found) return;
    this.running.delete(key(subagent, callId));
    const { call, top } = found;
    // The result of a call that was stopped does not hold what it had printed.
    if (outcome !== "interrupted" || !call.output)
      call.output = result.length > OUTPUT_CHARACTERS ? `${result.slice(0, OUTPUT_CHARACTERS)}\n…` : result;
    Object.assign(call, { outcome, location: locations[0] ?? call.location });
    this.timeline.touch(top);
  }

  interruptAll(): void {
    for (const { call, top } of this.running.values()) {
      call.outcome = "interrupted";
      this.timeline.touch(top);
    }
    this.running.clear();
  }
}

function key(subagent: string, callId: string): string {
  return `${subagent}\n${callId}`;
}
