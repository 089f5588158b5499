import { basename } from "node:path";

import * as vscode from "vscode";

import type { Approval, Decision } from "../protocol";
import { uriOf } from "../server/paths";
import type { Server } from "../server/server";
import { given, setContext } from "../ui";
import { type Previews, unobtrusively } from "./previews";

const CARD_LINES = 16;
const CARD_CHARACTERS = 1_500;
const UNANSWERED: Decision = { decision: "unanswered" };

export interface Question {
  id: number;
  server: Server;
  request: Approval;
  /** The paths that a yes would accept, once the user has ticked any file off. */
  files?: string[];
  /** It was answered by a key, so the user may be typing on. */
  byKey?: boolean;
  answer(decision: Decision): void;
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
    token.onCancellationRequested(() => question.answer(UNANSWERED));
    this.list([...this.questions, question]);
    const shown = isPreviewed(request) ? this.preview(question, false).catch(() => undefined) : undefined;

    const answer = await answered;
    this.list(this.questions.filter((other) => other !== question));
    await shown;
    await this.previews.close((about) => about === question).catch(() => undefined);
    if (answer.decision === "reject" || answer.decision === "unanswered") return answer;
    if (request.kind === "edit" && request.subject && !question.byKey) await openTarget(question);
    if (!question.files) return answer;
    return { ...answer, decision: question.files.length ? "once" : "reject", files: question.files };
  }

  /** Unless the user asked to see them, several files are one unified diff, which can open without the keyboard. */
  async preview(question: Question, asked: boolean): Promise<void> {
    const { kind, title, subject, detail, before, after, files } = question.request;
    const options = asked ? {} : unobtrusively();
    if (kind !== "edit")
      return this.previews.showText("nightdesk-text", title.replaceAll("/", "∕"), detail, question, options);
    const name = files.length ? "Proposed edits" : `${basename(subject)} (proposed)`;
    if (files.length && !asked)
      return this.previews.showText("nightdesk-edit", `${name}.diff`, detail, question, options);
    const versions = files.length
      ? files.map((file) => ({ ...file, path: file.name }))
      : [{ path: vscode.workspace.asRelativePath(subject, false), before, after }];
    await this.previews.close((about) => about === question);
    await this.previews.showDiff("nightdesk-edit", name, versions, question, options);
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
    for (const question of this.questions) if (question.server === server) question.answer(UNANSWERED);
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

/** In the active editor an edit joins the undo stack, and is saved as it is. A new file has none to open. */
async function openTarget({ server, request }: Question): Promise<void> {
  await vscode.window
    .showTextDocument(uriOf(server, request.subject), { preserveFocus: true, preview: false })
    .then(undefined, () => undefined);
}
