import { inEditorTerms } from "../advice";
import { tokensOf } from "../format";
import type { TurnEnd, Usage } from "../protocol";
import type { Button, ChangesItem, Item, LessonItem, Meter, NoteItem, TextItem, UserItem } from "./bridge";
import { ACCEPT_PLAN, ENDINGS, UNDO } from "./notes";
import { ToolRows } from "./tools";

/** What the chat shows of one session, built from its log and then from events. */
export class Timeline {
  readonly items: Item[] = [];
  readonly meter: Meter = { tokens: 0, cost: 0, estimatedCost: 0, contextTokens: 0, contextWindow: 0 };
  readonly calls = new ToolRows(this);
  /** The message that began the latest turn. */
  private opener?: UserItem;
  private readonly places = new Map<Item, number>();
  private readonly changed = new Set<Item>();
  private readonly blocks = new Map<string, TextItem>();

  constructor(private readonly notify: () => void) {}

  get title(): string {
    return this.items.find((item) => item.kind === "user")?.text.split("\n")[0] ?? "";
  }

  add<T extends Item>(item: T): T {
    if (item.kind === "user") this.expireButtons();
    this.places.set(item, this.items.push(item) - 1);
    this.touch(item);
    return item;
  }

  note(icon: string, text: string, more: Partial<NoteItem> = {}): void {
    this.add({ kind: "note", icon, text: inEditorTerms(text), ...more });
  }

  /** Shows a turn's failure with these buttons, and only once if an event has told of it already. */
  fail(text: string, buttons: Button[]): void {
    const told = this.items.findLast(({ kind }) => kind !== "changes");
    if (told?.kind !== "note" || told.icon !== "error") this.note("error", text, { buttons });
    else if (!told.buttons?.some((button) => button.expires))
      this.touch(Object.assign(told, { buttons: [...(told.buttons ?? []), ...buttons] }));
  }

  touch(item: Item): void {
    this.changed.add(item);
    this.notify();
  }

  takeChanges(): [number, Item][] {
    const changes = [...this.changed].map((item): [number, Item] => [this.places.get(item) ?? 0, item]);
    this.changed.clear();
    return changes;
  }

  amendLesson(commit: string, changes: Partial<LessonItem>): void {
    for (const item of this.items) {
      if (item.kind === "lesson" && item.commit === commit) this.touch(Object.assign(item, changes));
    }
  }

  begin(opener: UserItem): void {
    this.opener = Object.assign(opener, { logged: true });
  }

  /** The id of the message that began the turn which an item is in; none while that turn runs. */
  turnAt(index: number): number | undefined {
    const isOpener = (item: Item): item is UserItem =>
      item === this.opener || (item.kind === "user" && !!item.messageId);
    return this.items.slice(0, index).findLast(isOpener)?.messageId;
  }

  /** Shows what the latest turn changed, or brings an earlier summary up to date. */
  summarise(changes: ChangesItem["files"], summary?: ChangesItem): void {
    const files = changes.map(({ path, status, added, removed }) => ({ path, status, added, removed }));
    if (summary) this.touch(Object.assign(summary, { files }));
    else if (files.length) {
      const paths = files.map(({ path }) => path);
      this.add({ kind: "changes", messageId: this.opener?.messageId, paths, files, buttons: [UNDO] });
    }
  }

  spend(usage: Usage): void {
    this.meter.tokens += tokensOf(usage);
    this.meter.cost += usage.cost;
    this.meter.estimatedCost += usage.estimatedCost;
    this.notify();
  }

  /** Nothing is under way any more. */
  settle(): void {
    this.calls.interruptAll();
    this.blocks.clear();
  }

  end({ stop, plan, messageId, changes }: TurnEnd): void {
    this.settle();
    if (this.opener && !this.opener.messageId)
      this.touch(Object.assign(this.opener, { messageId, logged: !!messageId }));
    this.summarise(changes);
    if (stop !== "error" && ENDINGS[stop]) this.add({ kind: "note", ...ENDINGS[stop] });
    if (plan) this.note("checklist", "Nothing was changed in plan mode.", { buttons: [ACCEPT_PLAN] });
  }

  expireButtons(): void {
    for (const item of this.items.slice(this.items.findLastIndex(({ kind }) => kind === "user") + 1)) {
      if ("buttons" in item && item.buttons)
        this.touch(Object.assign(item, { buttons: item.buttons.filter((button) => !button.expires) }));
    }
  }

  stream(kind: TextItem["kind"], block: string, text: string): void {
    if (this.blocks.has(block)) this.rewrite(block, (before) => before + text);
    else this.blocks.set(block, this.add({ kind, text }));
  }

  rewrite(block: string, change: (before: string) => string): void {
    const item = this.blocks.get(block);
    if (item) this.touch(Object.assign(item, { text: change(item.text) }));
  }
}
