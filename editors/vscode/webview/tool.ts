import type { ToolItem } from "../src/chat/bridge";
import { type Drawing, element, icon, makeLink, onChange, summary } from "./dom";
import { tell } from "./host";
import { linkToFile } from "./markdown";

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

const VERDICTS = {
  ok: "",
  failed: "failed",
  rejected: "rejected",
  skipped: "never ran",
  interrupted: "interrupted",
};

/** A tool call's row. `index` is its place in the conversation, or that of the subagent that it is in. */
export function tool({ toolKind, label, title }: ToolItem, index: number): Drawing<ToolItem> {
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

  const showOutcome = onChange(({ outcome, location }: Pick<ToolItem, "outcome" | "location">) => {
    mark.className = icon(outcome ? symbol : "loading codicon-modifier-spin").className;
    box.dataset.outcome = outcome ?? "running";
    verdict.textContent = VERDICTS[outcome ?? "ok"];
    if (toolKind === "edit" && outcome === "ok" && location)
      makeLink(subject, "Show this edit", () => tell("command", "showEdit", { ...location, index }));
    else if (outcome && location && ["read", "edit"].includes(toolKind))
      void linkToFile(subject, `${location.path}:${location.line}`.replace(/:0$/, ""));
  });
  const showOutput = onChange((text: string) => {
    output.textContent = text;
    if (box.dataset.outcome === "running") output.scrollTop = output.scrollHeight;
  });
  return {
    element: box,
    update(item) {
      // Open while there is something live to watch, and if that was stopped, unless the user has decided otherwise.
      const live = !item.outcome && (!!item.output || item.steps.length > 0);
      if (!chosen && item.outcome !== "interrupted") box.open = live;
      showOutcome({ outcome: item.outcome, location: item.location });
      showOutput(item.output);
      item.steps.forEach((step, place) => {
        if (!nested[place]) steps.append((nested[place] = tool(step, index)).element);
        nested[place].update?.(step);
      });
    },
  };
}
