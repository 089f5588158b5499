import type { Completion } from "../src/protocol";
import { element, icon } from "./dom";
import { ask } from "./host";

const TYPING_MS = 60;

/** The list that completes `@file` and `/skill` at the caret. */
export class Completions {
  readonly element = Object.assign(element("div", "completions"), { id: "completions", role: "listbox" });
  private options: Completion[] = [];
  private active = 0;
  private timer?: number;

  constructor(private readonly input: HTMLTextAreaElement) {
    input.setAttribute("aria-controls", this.element.id);
    input.addEventListener("blur", () => this.show([]));
    input.addEventListener("click", () => this.show([]));
    input.addEventListener("input", () => {
      clearTimeout(this.timer);
      if (this.word()) this.timer = setTimeout(() => void this.fetch(), TYPING_MS);
      else this.show([]);
    });
  }

  /** Whether the key was meant for the list. */
  takes({ key }: KeyboardEvent): boolean {
    const [count, option] = [this.options.length, this.options[this.active]];
    if (!option || !this.word()) return false;
    if (key === "ArrowDown" || key === "ArrowUp")
      this.show(this.options, (this.active + (key === "ArrowUp" ? count - 1 : 1)) % count);
    else if (key === "Enter" || key === "Tab") this.choose(option);
    else if (key === "Escape") this.show([]);
    else return false;
    return true;
  }

  private word(): string {
    const end = this.input.selectionStart;
    return /(?<!\S)(@"[^"\n]*|[@/]\S*)$/.exec(this.input.value.slice(Math.max(0, end - 300), end))?.[0] ?? "";
  }

  private async fetch(): Promise<void> {
    const word = this.word();
    const options = await ask("complete", word);
    if (word === this.word()) this.show(options);
  }

  private choose({ text }: Completion): void {
    const end = this.input.selectionStart;
    this.input.setRangeText(`${text} `, end - this.word().length, end, "end");
    this.input.dispatchEvent(new Event("input"));
  }

  private show(options: Completion[], active = 0): void {
    [this.options, this.active] = [options, active];
    const rows = options.map((option, index) => {
      const name = element("span", option.detail ? "" : "clipped", option.text.slice(1));
      const row = element(
        "div",
        "row",
        icon(option.text.startsWith("@") ? "file" : "book"),
        name,
        element("span", "clipped muted", option.detail),
      );
      row.onmousedown = (event) => {
        event.preventDefault();
        this.choose(option);
      };
      return Object.assign(row, {
        id: `option-${index}`,
        role: "option",
        ariaSelected: String(index === active),
      });
    });
    this.element.replaceChildren(...rows);
    this.input.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
    rows[active]?.scrollIntoView({ block: "nearest" });
  }
}
