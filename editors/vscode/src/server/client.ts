import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { hidingBackground } from "../language/background";
import type { Requests } from "../protocol";
import { messageOf, withoutIcons } from "../ui";

export type Handlers = {
  [M in Exclude<keyof Requests, "nightdesk/diagnostics">]: (
    params: Requests[M]["params"],
    token: vscode.CancellationToken,
  ) => Promise<Requests[M]["result"]>;
};

/** A language client that shares a window with others of its kind, one for each folder. */
export class Client extends lsp.LanguageClient {
  constructor(
    folder: vscode.WorkspaceFolder,
    executable: lsp.Executable,
    options: lsp.LanguageClientOptions,
  ) {
    super("nightdesk", "Nightdesk", executable, {
      ...options,
      workspaceFolder: folder,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      documentSelector: [
        { scheme: "file", pattern: { baseUri: folder.uri.toString(), pattern: "**/*" } },
        // The workspace's store may lie above the folder, and the user's lies elsewhere.
        { scheme: "file", pattern: "**/.nightdesk/**/*.md" },
        { scheme: "file", pattern: "**/user/skills/*/SKILL.md" },
      ],
      middleware: {
        ...hidingBackground,
        async provideWorkspaceSymbols(query, token, next) {
          const symbols = await next(query, token);
          for (const symbol of symbols ?? []) symbol.name = withoutIcons(symbol.name);
          return symbols;
        },
        async provideCodeActions(document, range, context, token, next) {
          const actions = await next(document, range, context, token);
          for (const action of actions ?? [])
            route(folder, action instanceof vscode.CodeAction ? action.command : action);
          return actions;
        },
        async provideCodeLenses(document, token, next) {
          const lenses = await next(document, token);
          for (const lens of lenses ?? []) route(folder, lens.command);
          return lenses;
        },
      },
    });
  }

  /** A handler's failure reaches the server in its own words. */
  serve(handlers: Handlers): void {
    for (const [method, handler] of Object.entries(handlers)) {
      this.onRequest<unknown, void>(method, (params: never, token: vscode.CancellationToken) =>
        handler(params, token).catch(
          (error) => new lsp.ResponseError(lsp.LSPErrorCodes.RequestFailed, messageOf(error)),
        ),
      );
    }
  }

  /** Only one client could register the server's commands with VS Code, so none does. */
  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    const method = "registrationType" in feature && feature.registrationType.method;
    if (method !== lsp.ExecuteCommandRequest.method) super.registerFeature(feature);
  }

  /** Failures are logged here, and told to the user once, by whoever made the request. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  protected override fillInitializeParams(params: lsp.InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { nightdesk: true, nightdeskLanguageServers: true };
  }
}

function route(folder: vscode.WorkspaceFolder, command: vscode.Command | undefined): void {
  if (!command?.command.startsWith("nightdesk.")) return;
  command.arguments = [folder.uri, command.command.replace("nightdesk.", ""), command.arguments?.[0]];
  command.command = "nightdesk.runOnServer";
}
