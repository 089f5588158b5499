import type { ChangesItem } from "../src/chat/bridge";
import { counted } from "../src/format";
import { button, type Drawing, element, icon, iconButton } from "./dom";
import { link, tell } from "./host";

const MOST_ROWS = 50;

/** What a turn changed: a line for all of it, and one for each file. */
export function changes(_: ChangesItem, index: number): Drawing<ChangesItem> {
  const box = element("div", "changes");
  const update = ({ files, messageId, buttons }: ChangesItem) => {
    const total = (name: "added" | "removed") => files.reduce((sum, file) => sum + file[name], 0);
    const head = element(
      "div",
      "row",
      icon("diff-multiple"),
      element("strong", "", `${counted(files.length, "file")} changed`),
      lines(total("added"), total("removed")),
      element(
        "span",
        "row actions",
        ...[{ title: "View", command: "showTurnChanges", argument: { messageId } }, ...buttons].map(link),
      ),
    );
    const rows = files.slice(0, MOST_ROWS).map(({ path, status, added, removed }) =>
      element(
        "div",
        "row",
        button(
          "link clipped",
          "Show this file's changes",
          () => tell("command", "showEdit", { path, line: 0, index }),
          path,
        ),
        status !== "modified" && element("span", "muted", status),
        lines(added, removed),
        iconButton("discard", `Revert ${path}`, () => tell("command", "revertTurnFile", { path, messageId })),
      ),
    );
    const more =
      files.length > MOST_ROWS ? [element("div", "muted", `and ${files.length - MOST_ROWS} more`)] : [];
    box.replaceChildren(head, ...rows, ...more);
    box.hidden = !files.length;
  };
  return { element: box, update };
}

function lines(added: number, removed: number): HTMLElement {
  return element(
    "span",
    "lines",
    element("span", "added", `+${added}`),
    " ",
    element("span", "removed", `−${removed}`),
  );
}
