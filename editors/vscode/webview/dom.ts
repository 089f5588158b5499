type Child = Node | string | false | undefined;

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

/** A function that runs `draw` only when its data differs from the last time, so focus and selection stay. */
export function onChange<T>(draw: (data: T) => void): (data: T) => void {
  let last: string | undefined = "";
  return (data) => {
    const now = JSON.stringify(data);
    if (now !== last) draw(data);
    last = now;
  };
}
