import { randomUUID } from "node:crypto";

import * as vscode from "vscode";

// The scheme decides which buttons an editor's title gets.
const SCHEMES = [
  "nightdesk-edit",
  "nightdesk-turn",
  "nightdesk-commit",
  "nightdesk-proposal",
  "nightdesk-text",
] as const;
type Scheme = (typeof SCHEMES)[number];

// VS Code checks these as prompt files of its own, even the empty side of a diff, and leaves its findings
// in Problems after the tab has closed.
const PROMPT_FILE = /(\/skill|[.-](prompt|instructions|agent|chatmode)|\/(agents|rules)\/.+)\.md$/i;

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

  /** What a preview was opened for. Without a URI, the one in the active tab. */
  about(uri?: vscode.Uri): unknown {
    const id = uri?.authority ?? previewIn(vscode.window.tabGroups.activeTabGroup.activeTab);
    return this.shown.get(id ?? "")?.about;
  }

  /** Several files open in VS Code's multi-file diff, which always takes the keyboard. */
  async showDiff(
    scheme: Scheme,
    title: string,
    files: FileVersions[],
    about: unknown,
    options: vscode.TextDocumentShowOptions = {},
  ): Promise<void> {
    const document = this.open(scheme, about);
    const pairs = files.map(({ path, before, after }) => [
      document(path, before ?? ""),
      document(path, after ?? ""),
    ]);
    await Promise.all(pairs.flat().map(asPlainMarkdown));
    const [only, second] = pairs;
    if (only && !second) {
      await vscode.commands.executeCommand("vscode.diff", ...only, title, { preview: true, ...options });
    } else {
      // As the Git extension does. `vscode.changes` would give the tab a URI of its own, and so no buttons.
      await vscode.commands.executeCommand("_workbench.openMultiDiffEditor", {
        title,
        multiDiffSourceUri: document(title, ""),
        resources: pairs.map(([originalUri, modifiedUri]) => ({ originalUri, modifiedUri })),
      });
    }
  }

  async showText(
    scheme: Scheme,
    title: string,
    text: string,
    about?: unknown,
    options: vscode.TextDocumentShowOptions = {},
  ): Promise<void> {
    const uri = this.open(scheme, about)(title, text);
    await asPlainMarkdown(uri);
    await vscode.commands.executeCommand("vscode.open", uri, { preview: true, ...options });
  }

  async close(isMeant: (about: unknown) => boolean): Promise<void> {
    const ids = [...this.shown].filter(([, preview]) => isMeant(preview.about)).map(([id]) => id);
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

/** For what opens unasked: it takes neither the keyboard nor the place of the editor that the user is in. */
export function unobtrusively(): vscode.TextDocumentShowOptions {
  const { activeTab } = vscode.window.tabGroups.activeTabGroup;
  return { preserveFocus: true, viewColumn: vscode.ViewColumn[activeTab ? "Beside" : "Active"] };
}

export function isNewSide(uri: vscode.Uri): boolean {
  return Number(uri.query) % 2 === 1;
}

async function asPlainMarkdown(uri: vscode.Uri): Promise<void> {
  if (!PROMPT_FILE.test(uri.path)) return;
  await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), "markdown");
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

function tabsOf(id: string): vscode.Tab[] {
  return allTabs().filter((tab) => previewIn(tab) === id);
}

function previewIn(tab: vscode.Tab | undefined): string | undefined {
  // A text, a diff, or several diffs. VS Code publishes no class for the last.
  const input = tab?.input as
    | Partial<vscode.TabInputText & vscode.TabInputTextDiff & { textDiffs: vscode.TabInputTextDiff[] }>
    | undefined;
  const uri = input?.uri ?? input?.modified ?? input?.textDiffs?.[0]?.modified;
  return SCHEMES.some((scheme) => scheme === uri?.scheme) ? uri?.authority : undefined;
}
