import type { BriefingItem, Item, LessonItem, NoteItem, TextItem, UserItem } from "../src/chat/bridge";
import { counted } from "../src/format";
import { changes } from "./changes";
import { type Drawing, element, icon, iconButton, summary } from "./dom";
import { link, tell } from "./host";
import { Markdown } from "./markdown";
import { tool } from "./tool";

export function draw(item: Item, index: number): Drawing<Item> {
  const drawings: Record<Item["kind"], (item: never, index: number) => Drawing<never>> = {
    user,
    reply,
    reasoning,
    briefing,
    tool,
    changes,
    note,
    lesson,
  };
  const drawing = drawings[item.kind](item as never, index) as Drawing<Item>;
  drawing.update?.(item);
  return drawing;
}

function user({ text, place, images }: UserItem): Drawing<UserItem> {
  const chip = (name: string, words: string) =>
    element("span", "chip", icon(name), element("span", "clipped", words));
  const chips = [
    place && chip("selection", place),
    images > 0 && chip("file-media", counted(images, "image")),
  ];
  const rewind = iconButton("history", "Rewind to Here", () => undefined);
  return {
    element: element(
      "div",
      "user",
      element("div", "words", text),
      chips.some(Boolean) && element("div", "chips", ...chips),
      rewind,
    ),
    update({ messageId }) {
      rewind.hidden = !messageId;
      rewind.onclick = () => tell("command", "rewind", { messageId });
    },
  };
}

function reply(): Drawing<TextItem> {
  const markdown = new Markdown();
  markdown.element.classList.add("reply");
  return { element: markdown.element, update: ({ text }) => markdown.show(text) };
}

function reasoning(): Drawing<TextItem> {
  const body = element("div", "thought");
  const box = element("details", "step", summary(icon("lightbulb"), element("span", "", "Thinking")), body);
  box.open = true;
  return {
    element: box,
    update({ text }) {
      [body.textContent, box.hidden] = [text, !text];
      body.scrollTop = body.scrollHeight;
    },
  };
}

function briefing(item: BriefingItem): Drawing<BriefingItem> {
  const words = Object.assign(element("span", "clipped", item.summary), { title: item.summary });
  const head = summary(icon("compass"), words);
  return { element: element("details", "step briefing", head, element("pre", "output", item.text)) };
}

function note(item: NoteItem): Drawing<NoteItem> {
  const words = element("span", "words");
  const box = element("div", `note ${item.icon}`, icon(item.icon), words);
  return {
    element: Object.assign(box, { title: item.detail ?? "" }),
    update: ({ text, buttons = [] }) =>
      words.replaceChildren(text, ...buttons.flatMap((each) => [" ", link(each)])),
  };
}

function lesson(): Drawing<LessonItem> {
  const box = element("div", "lesson");
  const update = ({ text, commit, proposal, doubts = [], decision }: LessonItem) => {
    const action = (command: string, title: string) =>
      link({ title, command, argument: { commit, proposal } });
    const decisions = proposal
      ? [action("acceptProposal", "Accept"), action("rejectProposal", "Reject")]
      : [action("revertChange", "Revert")];
    const heading = element("strong", "", decision ?? (proposal ? "Proposed" : "Learned"));
    const head = element(
      "div",
      "row",
      icon("mortar-board"),
      heading,
      !(decision && proposal) && action("showChange", "View"),
      ...(decision ? [] : decisions),
    );
    const why = doubts.length && !decision ? `\nIt waits for you because ${doubts.join("; ")}.` : "";
    box.replaceChildren(head, element("div", "words", text + why));
  };
  return { element: box, update };
}
