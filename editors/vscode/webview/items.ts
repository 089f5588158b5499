import type {
  Item,
  LessonCommand,
  LessonItem,
  NoteItem,
  TextItem,
  ToolItem,
  UserItem,
} from "../src/chat/bridge";
import { counted } from "../src/format";
import { button, element, icon, onChange } from "./dom";
import { tell } from "./host";
import { linkToFile, Markdown } from "./markdown";

export interface Drawing<T = Item> {
  element: HTMLElement;
  update?(item: T): void;
}

const ICONS: Record<ToolItem["toolKind"], string> = {
  read: "file",
  search: "search",
  edit: "edit",
  execute: "terminal",
  fetch: "globe",
  skill: "book",
  learn: "mortar-board",
  delegate: "hubot",
  other: "tools",
};

export function draw(item: Item): Drawing {
  const drawings: Record<Item["kind"], (item: never) => Drawing<never>> = {
    user,
    reply,
    reasoning,
    tool,
    note,
    lesson,
  };
  const drawing = drawings[item.kind](item as never) as Drawing;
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
  return {
    element: element(
      "div",
      "user",
      element("div", "words", text),
      chips.some(Boolean) && element("div", "chips", ...chips),
    ),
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
  return { element: box, update: ({ text }) => ([body.textContent, box.hidden] = [text, !text]) };
}

function tool({ toolKind, label, title }: ToolItem): Drawing<ToolItem> {
  const symbol = ICONS[toolKind];
  const [mark, verdict, steps, output] = [
    icon(symbol),
    element("span", "verdict"),
    element("div", "steps"),
    element("pre", "output"),
  ];
  const subject = element("span", toolKind === "delegate" ? "clipped" : "clipped subject", title);
  subject.title = title;
  const box = element(
    "details",
    "step tool",
    summary(mark, element("span", "", label), subject, verdict),
    steps,
    output,
  );
  const nested: Drawing<ToolItem>[] = [];
  let chosen = false;
  box.firstElementChild?.addEventListener("click", (event) => (chosen ||= !event.defaultPrevented));

  const showOutcome = onChange((outcome: ToolItem["outcome"]) => {
    mark.className = icon(outcome ? symbol : "loading codicon-modifier-spin").className;
    box.dataset.outcome = outcome ?? "running";
    verdict.textContent = outcome === "ok" ? "" : (outcome ?? "");
    if (outcome && ["read", "edit"].includes(toolKind)) void linkToFile(subject, title);
  });
  const showOutput = onChange((text: string) => {
    output.textContent = text;
    if (box.dataset.outcome === "running") output.scrollTop = output.scrollHeight;
  });
  return {
    element: box,
    update(item) {
      // Open while there is something live to watch, unless the user has decided otherwise.
      if (!chosen) box.open = !item.outcome && (!!item.output || item.steps.length > 0);
      showOutcome(item.outcome);
      showOutput(item.output);
      item.steps.forEach((step, index) => {
        if (!nested[index]) steps.append((nested[index] = tool(step)).element);
        nested[index].update?.(step);
      });
    },
  };
}

function note(item: NoteItem): Drawing<NoteItem> {
  const resume = () => {
    tell("send", "Continue.", [], false);
    box.querySelector("button")?.remove();
  };
  const words = element(
    "span",
    "words",
    item.text,
    item.resumable && " ",
    item.resumable && button("link", "", resume, "Continue"),
  );
  const box = Object.assign(element("div", `note ${item.icon}`, icon(item.icon), words), {
    title: item.detail ?? "",
  });
  return { element: box };
}

function lesson(): Drawing<LessonItem> {
  const box = element("div", "lesson");
  const update = ({ text, commit, proposal, ruling }: LessonItem) => {
    const action = (name: LessonCommand, label: string) =>
      button("link", "", () => tell("lesson", name, commit, proposal), label);
    const decide = proposal ? action("acceptProposal", "Accept") : action("revertChange", "Revert");
    const heading = element("strong", "", ruling ?? (proposal ? "Proposed" : "Learned"));
    const head = element(
      "div",
      "row",
      icon("mortar-board"),
      heading,
      !(ruling && proposal) && action("showChange", "View"),
      !ruling && decide,
    );
    box.replaceChildren(head, element("div", "words", text));
  };
  return { element: box, update };
}

function summary(...children: HTMLElement[]): HTMLElement {
  return element("summary", "", ...children, icon("chevron-right"));
}
