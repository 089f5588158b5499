import * as vscode from "vscode";

import { type Approvals, isPreviewed, type Question } from "../editing/approvals";
import { labelOf } from "../editing/context";
import { showFailure } from "../ui";
import type { Card, HostCalls, PageState, ToHost, ToPage } from "./bridge";
import { hostCalls, placeFor } from "./calls";
import type { Chats } from "./chats";
import type { Conversation } from "./conversation";

const FRAME_MS = 30;

/** The sidebar's web page. It only draws: the conversation lives here, and outlasts the page. */
export class ChatView implements vscode.WebviewViewProvider, vscode.Disposable {
  private view?: vscode.WebviewView;
  private ready = false;
  private wantsFocus = false;
  private drawn?: Conversation;
  private frame?: NodeJS.Timeout;
  private readonly registrations: vscode.Disposable;

  constructor(
    private readonly root: vscode.Uri,
    private readonly chats: Chats,
    private readonly approvals: Approvals,
  ) {
    const redraw = () => this.redraw();
    this.registrations = vscode.Disposable.from(
      vscode.window.registerWebviewViewProvider("nightdesk.chat", this, {
        webviewOptions: { retainContextWhenHidden: true },
      }),
      vscode.window.onDidChangeActiveTextEditor(redraw),
      vscode.window.onDidChangeTextEditorSelection(redraw),
      chats.onChange(redraw),
      approvals.onChange(() => {
        if (approvals.questions.length) void this.reveal();
        this.redraw();
      }),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    const calls: HostCalls = {
      ...hostCalls(this.chats, this.approvals),
      ready: () => {
        [this.ready, this.drawn] = [true, undefined];
        this.redraw();
      },
    };
    const dist = vscode.Uri.joinPath(this.root, "dist");
    view.webview.options = { enableScripts: true, localResourceRoots: [dist] };
    view.webview.html = page(view.webview, dist);
    view.webview.onDidReceiveMessage(({ id, method, given }: ToHost) => {
      Promise.resolve()
        .then(() => (calls[method] as (...given: unknown[]) => unknown)(...given))
        .then((value) => this.post({ type: "result", id, value }), showFailure);
    });
    view.onDidChangeVisibility(() => this.redraw());
    view.onDidDispose(() => ([this.view, this.ready] = [undefined, false]));
  }

  shows(sessionId: string): boolean {
    return !!this.view?.visible && this.drawn?.sessionId === sessionId;
  }

  /** Brings the chat into sight, and leaves the keyboard where it is. */
  async reveal(): Promise<void> {
    if (!this.view) await vscode.commands.executeCommand("nightdesk.chat.focus", { preserveFocus: true });
    else if (!this.view.visible) this.view.show(true);
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand("nightdesk.chat.focus");
    this.wantsFocus = true;
    this.redraw();
  }

  dispose(): void {
    clearTimeout(this.frame);
    this.registrations.dispose();
  }

  /** Events come far faster than frames, so changes are sent together. */
  private redraw(): void {
    this.frame ??= setTimeout(() => {
      this.frame = undefined;
      if (!this.ready || !this.view?.visible) return;
      const conversation = this.chats.current;
      let items = conversation?.timeline.takeChanges() ?? [];
      if (conversation !== this.drawn) {
        [this.drawn, items] = [conversation, []];
        this.post({ type: "reset", items: conversation?.timeline.items ?? [] });
      }
      this.post({ type: "update", items, state: this.state(conversation) });
      if (this.wantsFocus) this.post({ type: "focus" });
      this.wantsFocus = false;
    }, FRAME_MS);
  }

  private state(conversation: Conversation | undefined): PageState {
    if (!conversation) {
      return {
        busy: false,
        cards: [],
        obstacle: { message: "Nightdesk works in a folder.", remedy: "Open Folder", command: "openFolder" },
      };
    }
    const { server } = conversation;
    const several = this.chats.servers.all.length > 1;
    const place = placeFor(this.chats);
    return {
      busy: conversation.busy,
      meter: conversation.timeline.meter,
      model: server.status && !server.status.problem ? server.status.model || "default model" : undefined,
      approval: server.status?.approval,
      folder: several ? server.folder.name : undefined,
      place: place && labelOf(place),
      cards: this.approvals.questions.map((question) => card(question, several)),
      obstacle: obstacle(conversation),
    };
  }

  private post(message: ToPage): void {
    void this.view?.webview.postMessage(message);
  }
}

function card({ id, server, request }: Question, nameFolder: boolean): Card {
  const { kind, title, subject, always } = request;
  const previewed = isPreviewed(request);
  const folder = nameFolder ? server.folder.name : undefined;
  return { id, kind, title, subject, always, previewed, folder, detail: previewed ? "" : request.detail };
}

function obstacle({ server }: Conversation): PageState["obstacle"] {
  if (server.problem) {
    return server.installed
      ? { message: server.problem, remedy: "Restart Server", command: "restart" }
      : { message: server.problem, remedy: "Install Server", command: "installServer" };
  }
  if (!server.status?.problem) return undefined;
  // The rest of it is advice for the command line.
  return {
    message: server.status.problem.replace(/(?<=\.) .*/s, ""),
    remedy: "Set Up Model",
    command: "setUpModel",
  };
}

function page(webview: vscode.Webview, dist: vscode.Uri): string {
  const file = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const nonce = crypto.randomUUID();
  const policy =
    `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; ` +
    `font-src ${webview.cspSource}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${file("chat.css")}">
  </head>
  <body><script nonce="${nonce}" src="${file("chat.js")}"></script></body>
</html>`;
}
