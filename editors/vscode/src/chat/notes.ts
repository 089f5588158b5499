// The lines and buttons that tell how a turn ended.

import type { ShownSession } from "../protocol";
import type { Remediable } from "../ui";
import type { Button, NoteItem } from "./bridge";

export const CONTINUE: Button = { title: "Continue", command: "resumeTurn", expires: true };
export const RETRY: Button = { ...CONTINUE, title: "Retry" };
export const UNDO: Button = { title: "Undo", command: "undo", expires: true };
export const REDO: Button = { title: "Redo", command: "redo", expires: true };
export const ACCEPT_PLAN: Button = { title: "Accept Plan and Start", command: "acceptPlan", expires: true };

export const ENDINGS: Record<ShownSession["state"], Omit<NoteItem, "kind"> | undefined> = {
  done: undefined,
  cancelled: { icon: "stop-circle", text: "Stopped.", buttons: [CONTINUE] },
  budget: { icon: "warning", text: "The turn reached its limit.", buttons: [CONTINUE] },
  error: { icon: "error", text: "The turn ended with an error.", buttons: [RETRY] },
  interrupted: { icon: "warning", text: "The turn was interrupted.", buttons: [CONTINUE] },
  running: {
    icon: "info",
    text: "This session is at work in another window or a terminal.",
    buttons: [{ title: "Refresh", command: "reloadSession" }],
  },
};

export function remedyButtons({ message, remedy }: Remediable): Button[] {
  return remedy ? [{ title: remedy.title, command: "applyRemedy", argument: { message, remedy } }] : [];
}
