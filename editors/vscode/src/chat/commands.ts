import * as vscode from "vscode";

import type { Approvals } from "../editing/approvals";
import { activePlace, contextOf, labelOf, type Place, problemsAt } from "../editing/context";
import type { Servers } from "../server/servers";
import { suppliedModels } from "../setup/supplied";
import { type CommandTable, given, inert, pick, runCommand } from "../ui";
import type { Chats } from "./chats";
import type { Conversation } from "./conversation";
import type { ChatView } from "./view";

const MODES = [
  { label: "plan", description: "Read only" },
  { label: "ask", description: "Ask before each edit and command" },
  { label: "edits", description: "Edit freely; ask before commands" },
  { label: "auto", description: "Edit freely, and run commands in a sandbox" },
] as const;

export function chatCommands(
  servers: Servers,
  chats: Chats,
  view: ChatView,
  approvals: Approvals,
): CommandTable {
  async function send(prompt: string, place?: Place, problems?: vscode.Diagnostic[]): Promise<void> {
    const conversation = chats.turnTo(servers.of(place?.document.uri));
    const label = place && !place.range.isEmpty ? labelOf(place) : undefined;
    void conversation.send({ prompt, context: place && contextOf(place, problems) }, label);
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

  async function inSession(
    work: (conversation: Conversation, sessionId: string) => Promise<unknown>,
  ): Promise<void> {
    const { conversation, sessionId } = chats.started();
    await view.reveal();
    await work(conversation, sessionId);
  }

  return {
    focusChat: () => view.focus(),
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

    cancel: () => chats.all.forEach((conversation) => conversation.stop()),
    resumeTurn: () => chats.turnTo().resume(),
    acceptPlan: () => chats.turnTo().acceptPlan(),
    reloadSession: () => chats.turnTo().reload(),
    openFolder: () => vscode.commands.executeCommand("vscode.openFolder"),

    accept(uri?: vscode.Uri) {
      const question = approvals.find(uri);
      if (question) Object.assign(question, { byKey: !uri }).answer({ decision: "once" });
    },
    async reject(uri?: vscode.Uri) {
      const question = approvals.find(uri);
      if (question) await approvals.rejectWithReason(question);
    },

    review: () =>
      inSession(async ({ server, timeline }, sessionId) => {
        const { commits, message } = await server.runLong("Reviewing the session", "review", { sessionId });
        if (!commits.length) timeline.note("book", message);
      }),
    compact: () =>
      inSession(async ({ server }, sessionId) => server.runLong("Compacting", "compact", { sessionId })),

    chooseFolder: async () => void chats.turnTo(await servers.pick()),

    async chooseApproval() {
      const conversation = chats.turnTo();
      const options = {
        title: "Approval Mode",
        placeHolder: `Now: ${conversation.status?.approval ?? "unknown"}`,
      };
      await conversation.configure({ approval: (await pick(MODES, options)).label });
    },

    async chooseModel() {
      const conversation = chats.turnTo();
      const now = conversation.status?.model;
      const others = [
        { label: "Another Model…", description: "from the same provider" },
        { label: "Another Provider or Key…", setUp: true },
      ];
      const choice = await pick<vscode.QuickPickItem & { model?: string; setUp?: boolean }>(
        suppliedModels().then((supplied) => [...supplied, ...others]),
        { title: "Model", placeHolder: `Now: ${now || "the default"}` },
      );
      if (choice.setUp) return runCommand("setUpModel");
      const model =
        choice.model ?? (await given(vscode.window.showInputBox({ title: "Model", value: now }))).trim();
      if (model) await conversation.configure({ model });
    },
  };
}
