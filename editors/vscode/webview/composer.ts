import type { Meter, PageCommand, PageState } from "../src/chat/bridge";
import { compact, percent, spending } from "../src/format";
import type { Image } from "../src/protocol";
import { Completions } from "./completions";
import { button, element, icon, iconButton, onChange } from "./dom";
import { page, tell } from "./host";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** Where the user writes, with what goes along and what it costs. */
export class Composer {
  readonly input = Object.assign(element("textarea"), {
    rows: 1,
    ariaLabel: "Message",
    value: page.getState()?.draft ?? "",
  });
  private readonly completions = new Completions(this.input);
  private readonly attached = element("div", "chips");
  private readonly choices = element("div", "choices");
  private readonly meter = element("div", "meter");
  private readonly stopButton = iconButton("stop-circle", "Stop (Escape)", () => tell("stop"));
  private readonly sendButton = iconButton("send", "Send (Enter)", () => this.send());
  readonly element = element(
    "div",
    "composer",
    this.completions.element,
    element(
      "div",
      "box",
      this.attached,
      this.input,
      element("div", "row", this.choices, this.stopButton, this.sendButton),
    ),
    this.meter,
  );
  private images: Image[] = [];
  private state: PageState = { busy: false, cards: [] };
  private withheldPlace?: string;
  private lastSent = "";

  constructor() {
    this.input.addEventListener("input", () => this.edited());
    this.input.onkeydown = (event) => {
      if (event.isComposing || !(this.completions.takes(event) || this.takes(event))) return;
      event.preventDefault();
      event.stopPropagation();
    };
    this.input.onpaste = (event) => {
      for (const file of event.clipboardData?.files ?? [])
        if (IMAGE_TYPES.includes(file.type)) this.attach(file);
    };
    this.edited();
  }

  update(state: PageState): void {
    this.state = state;
    this.input.placeholder = state.busy ? "Steer it while it works" : "Ask, or describe a task";
    this.stopButton.hidden = !state.busy;
    this.showChoices([state.folder, state.model, state.approval]);
    this.showMeter(state.meter);
    this.showPlace(this.place);
  }

  private get place(): string | undefined {
    return this.state.place === this.withheldPlace ? undefined : this.state.place;
  }

  private takes({ key, shiftKey }: KeyboardEvent): boolean {
    if (key === "Enter" && !shiftKey) this.send();
    else if (key === "Escape" && this.state.busy) tell("stop");
    else if (key === "ArrowUp" && !this.input.value) this.write(this.lastSent);
    else return false;
    return true;
  }

  private send(): void {
    if (this.sendButton.disabled) return;
    this.lastSent = this.input.value;
    tell("send", this.input.value.trim(), this.images.splice(0), !!this.place);
    this.write("");
    this.drawAttached();
    this.input.focus();
  }

  private write(text: string): void {
    this.input.value = text;
    this.input.dispatchEvent(new Event("input"));
  }

  private edited(): void {
    page.setState({ draft: this.input.value });
    this.sendButton.disabled = !this.input.value.trim() && !this.images.length;
  }

  private attach(file: File): void {
    const reader = new FileReader();
    reader.onload = () => {
      const data = (reader.result as string).split(",")[1] ?? "";
      this.images.push({ mediaType: file.type as Image["mediaType"], data });
      this.drawAttached();
    };
    reader.readAsDataURL(file);
  }

  private readonly showPlace = onChange<string | undefined>(() => this.drawAttached());

  private drawAttached(): void {
    const chip = (picture: HTMLElement, words: string, drop: () => unknown) => {
      const remove = iconButton("close", `Leave out ${words}`, () => {
        drop();
        this.showPlace(this.place);
        this.drawAttached();
        this.input.focus();
      });
      return element("span", "chip", picture, element("span", "clipped", words), remove);
    };
    const { place } = this;
    this.attached.replaceChildren(
      ...(place ? [chip(icon("file"), place, () => (this.withheldPlace = place))] : []),
      ...this.images.map(({ mediaType, data }, index) => {
        const picture = Object.assign(element("img"), { src: `data:${mediaType};base64,${data}`, alt: "" });
        return chip(picture, `Image ${index + 1}`, () => this.images.splice(index, 1));
      }),
    );
    this.edited();
  }

  private readonly showChoices = onChange(([folder, model, approval]: (string | undefined)[]) => {
    const choice = (command: PageCommand, title: string, value?: string) =>
      value
        ? [
            button(
              "flat",
              title,
              () => tell("command", command),
              element("span", "clipped", value),
              icon("chevron-down"),
            ),
          ]
        : [];
    this.choices.replaceChildren(
      ...choice("chooseFolder", "Folder", folder),
      ...choice("chooseApproval", "Approval mode", approval),
      ...choice("chooseModel", "Model", model),
    );
  });

  private readonly showMeter = onChange((meter: Meter | undefined) => {
    if (!meter?.tokens) return this.meter.replaceChildren();
    const { tokens, cost, contextTokens, contextWindow } = meter;
    this.meter.replaceChildren(
      button("flat", "Spent in this session", () => tell("command", "usage"), spending(tokens, cost)),
    );
    if (!contextWindow) return;
    const bar = Object.assign(element("progress"), {
      max: contextWindow,
      value: contextTokens,
      ariaHidden: "true",
    });
    const fill = element("span", "row", bar, `${percent(contextTokens / contextWindow)} of context`);
    this.meter.append(
      Object.assign(fill, { title: `${compact(contextTokens)} of ${compact(contextWindow)} tokens` }),
    );
  });
}
