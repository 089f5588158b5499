import { withoutShellAdvice } from "../advice";
import type { Server } from "../server/server";
import { ENDINGS } from "./notes";
import type { Timeline } from "./timeline";

const ALL_DAYS = 36_500;

/** Fills a timeline from a session's log, with how its last turn stands and what it has cost. */
export async function loadHistory(timeline: Timeline, server: Server, sessionId: string): Promise<void> {
  const [{ messages, notes, state }, spent] = await Promise.all([
    server.run("sessions.show", { sessionId }),
    server.run("usage", { sessionId, days: ALL_DAYS }),
  ]);
  const addNotes = (before: number) => {
    while (notes[0] && notes[0].afterMessageId < before)
      timeline.note("discard", withoutShellAdvice(notes.shift()?.text ?? ""));
  };
  for (const { messageId, role, text, images, calls, callId, outcome } of messages) {
    addNotes(messageId);
    if (role === "user") timeline.begin(timeline.add({ kind: "user", text, images, messageId }));
    else if (role === "tool")
      timeline.calls.end({ subagent: "", callId, outcome, result: text, locations: [] });
    else if (text) timeline.add({ kind: "reply", text });
    for (const call of calls) timeline.calls.start(call);
  }
  timeline.settle();
  const messageId = timeline.turnAt(Infinity);
  if (messageId) timeline.summarise(await server.run("changes", { sessionId, messageId }).catch(() => []));
  if (ENDINGS[state]) timeline.add({ kind: "note", ...ENDINGS[state] });
  addNotes(Infinity);
  for (const { usage } of spent) timeline.spend(usage);
}
