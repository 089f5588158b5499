import type { Item } from "../src/chat/bridge";
import { type Drawing, element, icon } from "./dom";
import { draw } from "./items";

const PAGE = 80;
const NEAR_PIXELS = 300;

/** The conversation. Only its end is in the document until the user scrolls up, so length costs nothing. */
export class Log {
  private readonly list = element("div", "items");
  readonly element = Object.assign(element("div", "log", this.list, welcome()), {
    role: "log",
    ariaLabel: "Conversation",
    tabIndex: 0,
  });
  private items: Item[] = [];
  private drawings: Drawing<Item>[] = [];
  /** The index of the first item that is drawn. */
  private first = 0;
  private following = true;
  private lastTop = 0;

  constructor() {
    this.element.onscroll = () => this.scrolled();
    new ResizeObserver(() => this.follow()).observe(this.element);
  }

  reset(items: Item[]): void {
    this.items = items;
    this.first = Math.max(0, items.length - PAGE);
    this.drawings = this.draw(this.first);
    this.list.replaceChildren(...this.drawings.map((drawing) => drawing.element));
    this.following = true;
    this.follow();
  }

  update(changes: [number, Item][]): void {
    if (!changes.length) return;
    for (const [index, item] of changes) {
      this.items[index] = item;
      this.drawings[index - this.first]?.update?.(item);
    }
    const added = this.items.slice(this.first + this.drawings.length);
    this.following ||= added.some((item) => item.kind === "user");
    if (this.following && this.drawings.length + added.length > 3 * PAGE) return this.reset(this.items);
    for (const drawing of this.draw(this.first + this.drawings.length)) {
      this.drawings.push(drawing);
      this.list.append(drawing.element);
    }
    this.follow();
  }

  private draw(start: number, end?: number): Drawing<Item>[] {
    return this.items.slice(start, end).map((item, offset) => draw(item, start + offset));
  }

  private follow(): void {
    if (this.following) this.element.scrollTop = this.element.scrollHeight;
  }

  private scrolled(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    // Text that arrives moves the end away too, but only the user scrolls up.
    if (scrollHeight - scrollTop - clientHeight < 4) this.following = true;
    else if (scrollTop < this.lastTop) this.following = false;
    this.lastTop = scrollTop;
    if (scrollTop > NEAR_PIXELS || this.first === 0) return;

    const earlier = this.draw(Math.max(0, this.first - PAGE), this.first);
    this.first -= earlier.length;
    this.drawings.unshift(...earlier);
    this.list.prepend(...earlier.map((drawing) => drawing.element));
    this.element.scrollTop = scrollTop + this.element.scrollHeight - scrollHeight;
  }
}

function welcome(): HTMLElement {
  const key = (text: string) => element("kbd", "", text);
  return element(
    "div",
    "welcome",
    icon("comment-discussion"),
    element("h2", "", "What are we working on?"),
    element("p", "", "Nightdesk reads, edits and runs your code, and keeps what it learns as commits."),
    element("p", "", key("@"), " attaches a file, ", key("/"), " uses a skill."),
  );
}
