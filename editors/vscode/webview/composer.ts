import type { PageState } from "../src/chat/bridge";
import type { ImageInput } from "../src/protocol";
import { Completions } from "./completions";
import { element, icon, iconButton, onChange } from "./dom";
import { Drafts } from "./drafts";
import { Footer } from "./footer";
import { tell } from "./host";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** Where the user writes, with what goes along and what it costs. */
export class Composer {
  readonly input = Object.assign(element("textarea"), {
    rows: 1,
    ariaLabel: "Message",
  });
  private readonly completions = new Completions(this.input);
  private readonly attached = element("div", "chips");
  private readonly footer = new Footer();
  private readonly drafts = new Drafts();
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
      element("div", "row", this.footer.choices, this.stopButton, this.sendButton),
    ),
    this.footer.meter,
  );
  private readonly imagesBySession = new Map<string, ImageInput[]>();
  private images: ImageInput[] = [];
  private state: PageState = { session: "", busy: false, cards: [] };
  private withheldPlace?: string;
  private lastSent = "";

  constructor() {
    this.input.addEventListener("input", () => this.edited());
    this.input.onkeydown = (event) => {
      if (
        event.isComposing ||
        event.defaultPrevented ||
        !(this.completions.takes(event) || this.takes(event))
      )
        return;
      event.preventDefault();
      event.stopPropagation();
    };
    this.input.onpaste = (event) => {
      for (const file of event.clipboardData?.files ?? [])
        if (IMAGE_TYPES.includes(file.type)) this.attach(file);
    };
  }

  /** Another session is shown, which has a draft of its own. */
  turnTo(session: string): void {
    this.imagesBySession.set(this.state.session, this.images);
    this.images = this.imagesBySession.get(session) ?? [];
    this.imagesBySession.delete(session);
    this.state = { ...this.state, session };
    this.input.value = this.drafts.turnTo(session);
    this.drawAttached();
  }

  prepend(text: string): void {
    this.write([text, this.input.value].filter(Boolean).join("\n\n"));
  }

  update(state: PageState): void {
    if (state.session !== this.state.session) this.drafts.rename(state.session);
    this.state = state;
    this.input.placeholder = state.busy ? "Steer it while it works" : "Ask, or describe a task";
    this.stopButton.hidden = !state.busy;
    this.footer.update(state);
    this.showPlace(this.place);
  }

  private get place(): string | undefined {
    return this.state.place === this.withheldPlace ? undefined : this.state.place;
  }

  private takes({ key, shiftKey }: KeyboardEvent): boolean {
    if (key === "Enter" && !shiftKey) this.send();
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
    this.drafts.save(this.input.value);
    this.sendButton.disabled = !this.input.value.trim() && !this.images.length;
  }

  private attach(file: File): void {
    const reader = new FileReader();
    reader.onload = () => {
      const data = (reader.result as string).split(",")[1] ?? "";
      this.images.push({ mediaType: file.type as ImageInput["mediaType"], data });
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
}
