import { compact } from "../format";
import type { Event } from "../protocol";
import type { UserItem } from "./bridge";
import { remedyButtons } from "./notes";
import type { Timeline } from "./timeline";

/** Shows one of a session's events in its timeline. */
export function showEvent(timeline: Timeline, event: Event): void {
  switch (event.type) {
    case "turnStart": {
      const { prompt: text } = event;
      const sent = timeline.items.findLast(
        (item): item is UserItem => item.kind === "user" && item.text === text,
      );
      return timeline.begin(sent && !sent.logged ? sent : timeline.add({ kind: "user", text, images: 0 }));
    }
    case "steered":
      for (const item of timeline.items)
        if (item.kind === "user" && item.text === event.prompt) item.logged = true;
      return;
    case "text":
    case "reasoning":
      return timeline.stream(event.type === "text" ? "reply" : "reasoning", event.block, event.text);
    case "retry":
      for (const block of event.void) timeline.rewrite(block, () => "");
      return timeline.note("sync", `Trying again in ${Math.ceil(event.waitSeconds)} s. ${event.reason}`);
    case "toolStart":
      return timeline.calls.start(event);
    case "toolOutput":
      return timeline.calls.write(event);
    case "toolEnd":
      return timeline.calls.end(event);
    case "usage": {
      const { contextTokens, contextWindow } = event;
      if (contextTokens) Object.assign(timeline.meter, { contextTokens, contextWindow });
      return timeline.spend(event.usage);
    }
    case "compaction":
      if (event.subagent) return;
      timeline.meter.contextTokens = event.tokensAfter;
      return timeline.note(
        "fold",
        `Compacted from ${compact(event.tokensBefore)} to ${compact(event.tokensAfter)} tokens.`,
      );
    case "skillsOffered":
      return timeline.note("book", `Matching skills: ${event.skills.map((skill) => skill.name).join(", ")}`, {
        detail: event.skills.map((skill) => `${skill.name}: ${skill.why}`).join("\n"),
      });
    case "briefing":
      return void timeline.add({ kind: "briefing", summary: event.summary, text: event.text });
    case "skillCommitted":
      return void timeline.add({
        kind: "lesson",
        text: event.subject,
        commit: event.commit,
        proposal: event.proposal,
      });
    case "notice":
    case "error":
      return timeline.note(event.type === "error" ? "error" : "info", event.message, {
        buttons: remedyButtons(event),
      });
    case "turnEnd":
      return timeline.end(event);
  }
}
