import highlighter from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";

import { element, iconButton, makeLink } from "./dom";
import { ask, tell } from "./host";

const MOST_HIGHLIGHTED = 20_000;
const WEB = /^(https?|mailto):/i;
const PATH = /^(?=.*[./])[^\s:]{1,300}(:\d+([-:]\d+)?)?$/;
const PLAIN_PATH = /(?<![\p{L}\d_./@-])([\p{L}\d_./@-]{1,300}\.[a-z]\w{0,9}(?::\d+(?:[-:]\d+)?)?)(?!\w)/u;

// With `html` off, markup in a reply is shown as text. With `image` off, an image is only a link.
const parser = new MarkdownIt({ html: false, linkify: true, highlight }).disable("image");
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

/** Markdown that grows as it streams. Only the blocks that changed are drawn again. */
export class Markdown {
  readonly element = element("div", "markdown");
  private drawn: string[] = [];

  show(text: string): void {
    const references = {};
    const tokens = parser.parse(text, references);
    const lines = text.split(/\r\n?|\n/);
    const sources: string[] = [];
    let start = 0;
    tokens.forEach((token, index) => {
      if (token.level > 0 || token.nesting === 1) return;
      const block = tokens.slice(start, index + 1);
      const source = lines.slice(...(block[0]?.map ?? [])).join("\n");
      if (source !== this.drawn[sources.length]) {
        const made = build(parser.renderer.render(block, parser.options, references));
        const old = this.element.children[sources.length];
        if (old) old.replaceWith(made);
        else this.element.append(made);
      }
      sources.push(source);
      start = index + 1;
    });
    while (this.element.children.length > sources.length) this.element.lastElementChild?.remove();
    this.drawn = sources;
  }
}

/** Makes an element open the file that it names, if there is such a file. */
export async function linkToFile(target: HTMLElement, mention: string): Promise<void> {
  if (await ask("isFile", mention)) makeLink(target, `Open ${mention}`, () => tell("open", mention));
}

/** Finds paths such as src/a.ts:26 in plain words. */
function linkPlainPaths(block: HTMLElement): void {
  for (const parent of block.querySelectorAll(":not(a, a *, code, code *)")) {
    for (const node of [...parent.childNodes].filter((child) => child instanceof Text)) {
      const parts = node.data.split(PLAIN_PATH).map((part, index) => {
        if (index % 2 === 0) return part;
        const span = element("span", "", part);
        void linkToFile(span, part);
        return span;
      });
      if (parts.length > 1) node.replaceWith(...parts);
    }
  }
}

function build(html: string): HTMLElement {
  const block = element("div");
  block.innerHTML = html;
  for (const link of block.querySelectorAll("a")) {
    const target = link.getAttribute("href") ?? "";
    link.title = target;
    if (WEB.test(target)) continue;
    link.removeAttribute("href");
    void linkToFile(link, parser.normalizeLinkText(target));
  }
  for (const code of block.querySelectorAll<HTMLElement>(":not(pre, a) > code")) {
    if (PATH.test(code.textContent)) void linkToFile(code, code.textContent);
  }
  linkPlainPaths(block);
  for (const code of block.querySelectorAll("pre")) {
    const frame = element(
      "div",
      "code",
      iconButton("copy", "Copy", () => void navigator.clipboard.writeText(code.textContent)),
    );
    code.replaceWith(frame);
    frame.prepend(code);
  }
  return block;
}

function highlight(code: string, language: string): string {
  const wanted = code.length <= MOST_HIGHLIGHTED && highlighter.getLanguage(language);
  return wanted ? highlighter.highlight(code, { language, ignoreIllegals: true }).value : "";
}
