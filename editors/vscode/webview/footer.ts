import type { Meter, PageState } from "../src/chat/bridge";
import { compact, percent, spending } from "../src/format";
import { button, element, icon, onChange } from "./dom";
import { tell } from "./host";

/** The parts of the composer that show what a message goes to, and what the session has cost. */
export class Footer {
  readonly choices = element("div", "choices");
  readonly meter = element("div", "meter");

  update({ folder, model, approval, meter }: PageState): void {
    this.showChoices([folder, model, approval]);
    this.showMeter(meter);
  }

  private readonly showChoices = onChange(([folder, model, approval]: (string | undefined)[]) => {
    const choice = (command: string, title: string, value?: string) =>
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
    const { contextTokens, contextWindow } = meter;
    this.meter.replaceChildren(
      button("flat", "Spent in this session", () => tell("command", "usage"), spending(meter)),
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
