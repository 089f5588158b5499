type Child = Node | string | false | undefined;

export interface Drawing<T> {
  element: HTMLElement;
  update?(item: T): void;
}

/** Strings become text nodes, so whatever they hold stays text. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className = "",
  ...children: Child[]
): HTMLElementTagNameMap[K] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child): child is Node | string => !!child));
  return made;
}

export function icon(name: string): HTMLElement {
  return Object.assign(element("span", `codicon codicon-${name}`), { ariaHidden: "true" });
}

export function button(
  className: string,
  title: string,
  act: () => void,
  ...children: Child[]
): HTMLButtonElement {
  return Object.assign(element("button", className, ...children), { title, onclick: act });
}

export function iconButton(name: string, label: string, act: () => void): HTMLButtonElement {
  return Object.assign(button("flat square", label, act, icon(name)), { ariaLabel: label });
}

/** The head of something that folds. */
export function summary(...children: HTMLElement[]): HTMLElement {
  return element("summary", "", ...children, icon("chevron-right"));
}

export function makeLink(target: HTMLElement, title: string, act: () => void): void {
  Object.assign(target, { role: "link", tabIndex: 0, title });
  target.classList.add("path");
  target.onclick = (event) => {
    event.preventDefault();
    act();
  };
  target.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    act();
  };
}

/** A function that runs `draw` only when its data differs from the last time, so focus and selection stay. */
export function onChange<T>(draw: (data: T) => void): (data: T) => void {
  let last: string | undefined = "";
  return (data) => {
    const now = JSON.stringify(data);
    if (now !== last) draw(data);
    last = now;
  };
}
