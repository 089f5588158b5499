import * as vscode from "vscode";

import type { Approvals } from "../editing/approvals";
import type { Event } from "../protocol";
import type { Server } from "../server/server";
import { showFailure } from "../ui";
import type { HostCalls, ToHost, ToPage } from "./bridge";
import { hostCalls } from "./calls";
import type { Chats } from "./chats";
import { pageState } from "./state";
import type { Timeline } from "./timeline";

const FRAME_MS = 30;

/** The sidebar's web page. It only draws: the conversation lives here, and outlasts the page. */
export class ChatView implements vscode.WebviewViewProvider, vscode.Disposable {
  private view?: vscode.WebviewView;
  private ready = false;
  private focusing?: ToPage;
  private drawn?: Timeline | null = null;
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
        [this.ready, this.drawn] = [true, null];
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

  shows(server: Server, event: Event): boolean {
    const conversation = this.chats.concerned(server, event);
    return !!this.view?.visible && !!conversation && conversation === this.chats.current;
  }

  /** Brings the chat into sight, and leaves the keyboard where it is. */
  async reveal(): Promise<void> {
    if (!this.view) await vscode.commands.executeCommand("nightdesk.chat.focus", { preserveFocus: true });
    else if (!this.view.visible) this.view.show(true);
  }

  /** With a draft, that is put into the box. */
  async focus(draft?: string): Promise<void> {
    await vscode.commands.executeCommand("nightdesk.chat.focus");
    this.focusing = { type: "focus", draft };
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
      const [timeline, state] = [this.chats.current?.timeline, pageState(this.chats, this.approvals)];
      let items = timeline?.takeChanges() ?? [];
      if (timeline !== this.drawn) {
        [this.drawn, items] = [timeline, []];
        this.post({ type: "reset", items: timeline?.items ?? [], session: state.session });
      }
      this.post({ type: "update", items, state });
      if (this.focusing) this.post(this.focusing);
      this.focusing = undefined;
    }, FRAME_MS);
  }

  private post(message: ToPage): void {
    void this.view?.webview.postMessage(message);
  }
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
