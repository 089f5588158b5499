import { basename, isAbsolute, join, relative } from "node:path";

import * as vscode from "vscode";

import type { Approval, Decision } from "../protocol";
import type { Server } from "../server/server";
import { given, setContext } from "../ui";
import type { Previews } from "./previews";

const CARD_LINES = 16;
const CARD_CHARACTERS = 1_500;

export interface Question {
  id: number;
  server: Server;
  request: Approval;
  answer(verdict: Decision): void;
}

/** The questions that wait for the user. The chat shows them, and an edit also opens as a diff. */
export class Approvals {
  questions: Question[] = [];
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onChange = this.changes.event;
  private lastId = 0;

  constructor(private readonly previews: Previews) {}

  async ask(server: Server, request: Approval, token: vscode.CancellationToken): Promise<Decision> {
    const question: Question = { id: ++this.lastId, server, request, answer: () => undefined };
    const answered = new Promise<Decision>((resolve) => (question.answer = resolve));
    token.onCancellationRequested(() => question.answer({ decision: "reject" }));
    this.list([...this.questions, question]);
    const shown = isPreviewed(request) ? this.preview(question).catch(() => undefined) : undefined;

    const verdict = await answered;
    this.list(this.questions.filter((other) => other !== question));
    await shown;
    if (request.kind === "edit" && verdict.decision !== "reject") await openTarget(question);
    await this.previews.close(question).catch(() => undefined);
    return verdict;
  }

  async preview(question: Question): Promise<void> {
    const { kind, title, subject, detail, before, after } = question.request;
    if (kind !== "edit") return this.previews.showText(title.replaceAll("/", "∕"), detail, question);
    const file = { path: vscode.workspace.asRelativePath(subject, false), before, after };
    await this.previews.showDiff("nightdesk-edit", `${basename(subject)} (proposed)`, [file], question, true);
  }

  /** A diff's buttons pass its URI. A key means the question in the active tab, or else the oldest. */
  find(uri?: vscode.Uri): Question | undefined {
    const about = this.previews.about(uri instanceof vscode.Uri ? uri : undefined);
    const shown = this.questions.find((question) => question === about);
    return uri instanceof vscode.Uri ? shown : (shown ?? this.questions[0]);
  }

  async rejectWithReason(question: Question): Promise<void> {
    const options = {
      title: question.request.title,
      prompt: "Why not? The agent learns from your reason. It may be empty.",
      ignoreFocusOut: true,
    };
    question.answer({ decision: "reject", reason: await given(vscode.window.showInputBox(options)) });
  }

  /** A server that has ended cannot withdraw its own questions. */
  withdraw(server: Server): void {
    for (const question of this.questions)
      if (question.server === server) question.answer({ decision: "reject" });
  }

  private list(questions: Question[]): void {
    this.questions = questions;
    setContext("asking", questions.length > 0);
    this.changes.fire();
  }
}

/** Whether it is read in an editor, being too much for the chat. */
export function isPreviewed({ kind, detail }: Approval): boolean {
  const long = detail.length > CARD_CHARACTERS || detail.split("\n").length > CARD_LINES;
  return kind === "edit" || (kind === "confirm" && long);
}

/** In an open file the edit joins the undo stack, and other language servers check it. A new file has none to open. */
async function openTarget({ server, request }: Question): Promise<void> {
  // The server names files by their real path, and the folder may have been opened through a link.
  const inside = relative(server.status?.root ?? server.folder.uri.fsPath, request.subject);
  const uri = vscode.Uri.file(isAbsolute(inside) ? inside : join(server.folder.uri.fsPath, inside));
  await vscode.window
    .showTextDocument(uri, { preserveFocus: true, preview: false })
    .then(undefined, () => undefined);
}
