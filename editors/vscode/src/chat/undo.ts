import { withoutSaveConflicts } from "../editing/buffers";
import { type CommandTable, pick } from "../ui";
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
  async function step(name: "undo" | "redo"): Promise<void> {
    const { conversation, sessionId } = chats.started();
    await view.reveal();
    const { message, restored } = await withoutSaveConflicts(() =>
      conversation.server.run(name, { sessionId }),
    );
    if (restored.length) conversation.timeline.expireButtons();
    const buttons = restored.length ? [name === "undo" ? REDO : UNDO] : [];
    conversation.timeline.note(name === "undo" ? "discard" : "redo", message, { buttons });
  }

  return {
    undo: () => step("undo"),
    redo: () => step("redo"),

    async rewind(target?: { messageId?: number }) {
      const { conversation, sessionId } = chats.started();
      const messageId = target?.messageId ?? (await pickMessage(conversation));
      const { what } = await pick(REWINDS, { title: "Rewind", placeHolder: "What should go back?" });
      const { prompt } = await withoutSaveConflicts(() =>
        conversation.server.run("rewind", { sessionId, messageId, what }),
      );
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
