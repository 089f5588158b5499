import { withoutShellAdvice } from "../advice";
import { withoutSaveConflicts } from "../editing/conflicts";
import { type CommandTable, messageOf, pick } from "../ui";
import type { Chats } from "./chats";
import type { Conversation } from "./conversation";
import { REDO, UNDO } from "./notes";
import type { ChatView } from "./view";

const REWINDS = [
  { label: "Files and Conversation", description: "as they were before this message", what: "both" },
  { label: "Conversation", description: "the files stay as they are", what: "conversation" },
  { label: "Files", description: "the conversation stays as it is", what: "files" },
] as const;

export function undoCommands(chats: Chats, view: ChatView): CommandTable {
  async function step(name: "undo" | "redo", skip = false): Promise<void> {
    const { conversation, sessionId } = chats.started();
    const { server, timeline } = conversation;
    await view.reveal();
    const { message, restored, conflicts } = await withoutSaveConflicts(() =>
      server.run(name, { sessionId, skip }),
    );
    if (restored.length || conflicts.length) timeline.expireButtons();
    const [again, back] = name === "undo" ? [UNDO, REDO] : [REDO, UNDO];
    const keep = { ...again, title: "Keep the Later Change", argument: { skip: true } };
    const buttons = [...(conflicts.length && !skip ? [again, keep] : []), ...(restored.length ? [back] : [])];
    timeline.note(name === "undo" ? "discard" : "redo", withoutShellAdvice(message), { buttons });
    await conversation.refreshSummaries([...restored, ...conflicts]);
  }

  return {
    undo: (choice?: { skip?: boolean }) => step("undo", choice?.skip),
    redo: (choice?: { skip?: boolean }) => step("redo", choice?.skip),

    async rewind(target?: { messageId?: number }) {
      const { conversation, sessionId } = chats.started();
      const messageId = target?.messageId ?? (await pickMessage(conversation));
      const { what } = await pick(REWINDS, { title: "Rewind", placeHolder: "What should go back?" });
      const { prompt } = await withoutSaveConflicts(() =>
        conversation.server.run("rewind", { sessionId, messageId, what }),
      ).catch((error) => {
        throw new Error(withoutShellAdvice(messageOf(error)));
      });
      await conversation.reload();
      await view.focus(what === "files" ? undefined : prompt);
    },
  };
}

async function pickMessage({ timeline }: Conversation): Promise<number> {
  const items = timeline.items.flatMap((item) =>
    item.kind === "user" && item.messageId
      ? [{ label: item.text.slice(0, 200), messageId: item.messageId }]
      : [],
  );
  return (await pick(items.reverse(), { title: "Rewind", placeHolder: "To before which message?" }))
    .messageId;
}
