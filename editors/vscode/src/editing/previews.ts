import { randomUUID } from "node:crypto";

import * as vscode from "vscode";

// The scheme decides which buttons an editor's title gets.
const SCHEMES = ["nightdesk-edit", "nightdesk-commit", "nightdesk-proposal", "nightdesk-text"] as const;
type Scheme = (typeof SCHEMES)[number];

export interface FileVersions {
  path: string;
  before: string | null;
  after: string | null;
}

/** Read-only documents that exist only in memory, so that looking at a change touches no file. */
export class Previews implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly shown = new Map<string, { texts: Map<string, string>; about: unknown }>();
  private readonly registrations = vscode.Disposable.from(
    ...SCHEMES.map((scheme) => vscode.workspace.registerTextDocumentContentProvider(scheme, this)),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const id of closed.map(previewIn)) if (id && !tabsOf(id).length) this.shown.delete(id);
    }),
  );

  constructor() {
    // Tabs that VS Code restored from the last window have nothing behind them.
    void vscode.window.tabGroups.close(allTabs().filter(previewIn), true);
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.shown.get(uri.authority)?.texts.get(uri.query) ?? "";
  }

  /** What the preview in an editor was opened for. */
  about(uri: vscode.Uri): unknown {
    return this.shown.get(uri.authority)?.about;
  }

  async showDiff(
    scheme: Scheme,
    title: string,
    files: FileVersions[],
    about: unknown,
    preserveFocus = false,
  ): Promise<void> {
    const document = this.open(scheme, about);
    const pairs = files.map(({ path, before, after }) => [
      document(path, before ?? ""),
      document(path, after ?? ""),
    ]);
    const [only, second] = pairs;
    if (only && !second) {
      await vscode.commands.executeCommand("vscode.diff", ...only, title, { preserveFocus, preview: true });
    } else {
      await vscode.commands.executeCommand(
        "vscode.changes",
        title,
        pairs.map(([before, after]) => [after, before, after]),
      );
    }
  }

  async showText(title: string, text: string, about?: unknown): Promise<void> {
    await vscode.window.showTextDocument(this.open("nightdesk-text", about)(title, text), {
      preserveFocus: true,
    });
  }

  async close(about: unknown): Promise<void> {
    const ids = [...this.shown].filter(([, preview]) => preview.about === about).map(([id]) => id);
    await vscode.window.tabGroups.close(ids.flatMap(tabsOf), true);
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private open(scheme: Scheme, about: unknown): (path: string, text: string) => vscode.Uri {
    const [authority, texts] = [randomUUID(), new Map<string, string>()];
    this.shown.set(authority, { texts, about });
    return (path, text) => {
      const query = String(texts.size);
      texts.set(query, text);
      return vscode.Uri.from({ scheme, authority, query, path: `/${path.replace(/^\/+/, "")}` });
    };
  }
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

function tabsOf(id: string): vscode.Tab[] {
  return allTabs().filter((tab) => previewIn(tab) === id);
}

function previewIn({ input }: vscode.Tab): string | undefined {
  const uri =
    input instanceof vscode.TabInputTextDiff
      ? input.modified
      : input instanceof vscode.TabInputText
        ? input.uri
        : undefined;
  return SCHEMES.some((scheme) => scheme === uri?.scheme) ? uri?.authority : undefined;
}
