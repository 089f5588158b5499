import type { Card, PageState } from "../src/chat/bridge";
import type { Decision } from "../src/protocol";
import { button, element, icon, onChange } from "./dom";
import { tell } from "./host";

const ICONS: Record<Card["kind"], string> = {
  edit: "diff",
  command: "terminal",
  read: "eye",
  save: "save",
  fetch: "globe",
  tool: "tools",
  confirm: "question",
};
const RULE_CHARACTERS = 100;
const UNSEEN = /(?![\n\t])[\p{Cc}\p{Cf}]/gu;

/** What stands between the user and the next step: questions, or a setup that does not work. */
export class Cards {
  private readonly obstacle = element("div");
  readonly element = element("div", "cards", this.obstacle);
  private readonly drawn = new Map<number, ReturnType<typeof question>>();

  private readonly showObstacle = onChange((obstacle: PageState["obstacle"]) => {
    if (!obstacle) return this.obstacle.replaceChildren();
    const remedy = button(
      "primary",
      "",
      () => tell("command", obstacle.remedy.command),
      obstacle.remedy.title,
    );
    this.obstacle.replaceChildren(
      element(
        "div",
        "card obstacle",
        element("div", "words", obstacle.message),
        element("div", "row", remedy),
      ),
    );
  });

  constructor(private readonly leave: () => void) {
    // The second half of a double click would answer the card that has taken the first one's place.
    this.element.addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);
  }

  update({ cards, obstacle }: PageState): void {
    this.showObstacle(obstacle);
    for (const [id, { made }] of this.drawn) {
      if (cards.some((card) => card.id === id)) continue;
      if (document.hasFocus() && made.contains(document.activeElement)) this.leave();
      made.remove();
      this.drawn.delete(id);
    }
    for (const card of cards) {
      const drawn = this.drawn.get(card.id) ?? question(card);
      if (!this.drawn.has(card.id)) this.element.append(drawn.made);
      this.drawn.set(card.id, drawn);
      drawn.showSession(card.session);
    }
  }
}

// A card never takes the focus: a key meant for something else must not answer it.
function question({ id, kind, title, subject, detail, always, previewed, folder, files }: Card) {
  const reason = Object.assign(element("input"), {
    placeholder: "Or reject with a reason",
    ariaLabel: "Reason for rejecting",
  });
  const answer = (decision: Decision["decision"]) => () =>
    tell("answer", id, { decision, reason: decision === "reject" ? reason.value.trim() : "" });
  reason.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) answer("reject")();
  };

  // The title of a command is the command, cut to a line. The whole of it reads better as code.
  const isCommand = kind === "command";
  const heading = isCommand ? "Run this command?" : files.length ? title.replace(/ \(.*\)/, "") : title;
  const body =
    isCommand && !detail.startsWith(subject) ? [subject, detail].filter(Boolean).join("\n\n") : detail;

  const asker = element("div", "row asker");
  const showSession = onChange((session: string | undefined) => {
    asker.hidden = !session;
    asker.replaceChildren(
      element("span", "words muted", `From another session: ${visible(session?.slice(0, 80) ?? "")}`),
      button("link", "", () => tell("goToSession", id), "Go There"),
    );
  });

  const made = element(
    "div",
    `card question ${kind === "confirm" ? kind : ""}`,
    asker,
    element(
      "div",
      "row",
      icon(ICONS[kind]),
      element("strong", "words", visible(folder ? `${folder}: ${heading}` : heading)),
      previewed && button("link", "", () => tell("preview", id), kind === "edit" ? "Show Diff" : "Read"),
    ),
    files.length > 0 && fileList(id, files),
    !!body && Object.assign(element("pre", "output", visible(body)), { tabIndex: 0 }),
    element(
      "div",
      "row answers",
      button("primary", "", answer("once"), { edit: "Accept", confirm: "Yes" }[kind as string] ?? "Allow"),
      button("secondary", "", answer("reject"), kind === "confirm" ? "No" : "Reject"),
      !!always &&
        button(
          "link",
          `Always allow ${visible(always)}`,
          answer("always"),
          `Always allow ${shortened(visible(always))}`,
        ),
    ),
    kind !== "confirm" && reason,
  );
  return { made: Object.assign(made, { role: "alert" }), showSession };
}

function fileList(id: number, files: Card["files"]): HTMLElement {
  const boxes = files.map(({ path, accepted }) =>
    Object.assign(element("input"), { type: "checkbox", value: path, checked: accepted }),
  );
  const list = element(
    "div",
    "files",
    ...files.map(({ name }, index) =>
      element("label", "row", boxes[index], element("span", "clipped", visible(name))),
    ),
  );
  list.onchange = () =>
    tell(
      "tick",
      id,
      boxes.filter((box) => box.checked).map((box) => box.value),
    );
  return list;
}

/** A rule for one exact command can be as long as a script, and the card shows that already. */
function shortened(text: string): string {
  return text.length > RULE_CHARACTERS ? `${text.slice(0, RULE_CHARACTERS)}…` : text;
}

/** Control and direction characters could make a command look like another. */
function visible(text: string): string {
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}
