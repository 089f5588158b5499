import * as vscode from "vscode";

import { activePlace, labelOf, type Place, problemsAt } from "../editing/context";
import { type CommandTable, given, inert } from "../ui";
import type { Chats } from "./chats";
import type { ChatView } from "./view";

/** The ways to send a message from an editor. */
export function askCommands(chats: Chats, view: ChatView): CommandTable {
  const { servers } = chats;

  async function send(prompt: string, place?: Place, problems?: vscode.Diagnostic[]): Promise<void> {
    void chats.turnTo(servers.of(place?.document.uri)).sendAbout(place, { prompt }, problems);
    await view.reveal();
  }

  async function ask(title: string, placeHolder: string, lead = ""): Promise<void> {
    const active = activePlace();
    // A file from elsewhere goes along only if part of it is selected.
    const place = active && (servers.of(active.document.uri) || !active.range.isEmpty) ? active : undefined;
    const prompt = place && inert(labelOf(place));
    const text = await given(
      vscode.window.showInputBox({ title, placeHolder, prompt, ignoreFocusOut: true }),
    );
    if (text.trim()) await send(lead + text, place);
  }

  return {
    ask: () => ask("Ask Nightdesk", "A question or a task"),
    askAboutSelection: () => ask("Ask About Selection", "What do you want to know?"),

    async editSelection() {
      if (activePlace()?.document.uri.scheme !== "file")
        throw new Error("Only text in a file can be edited.");
      await ask("Edit Selection", "What should change?", "Edit the selection: ");
    },

    async fixProblem(document?: vscode.TextDocument, diagnostics?: vscode.Diagnostic[]) {
      const here = activePlace();
      const problems = diagnostics ?? (here ? problemsAt(here) : []);
      const [file, first] = [document ?? here?.document, problems[0]];
      if (!file || !first) throw new Error("There is no problem on this line.");
      const range = file.validateRange(
        new vscode.Range(first.range.start.line, 0, first.range.end.line, Infinity),
      );
      // The messages go as context: they are another program's words, and must not pass for the user's.
      await send(
        problems.length > 1 ? "Fix these problems." : "Fix this problem.",
        { document: file, range },
        problems,
      );
    },
  };
}
