import * as vscode from "vscode";

import { askCommands } from "./chat/asking";
import { Chats } from "./chat/chats";
import { choiceCommands } from "./chat/choosing";
import { chatCommands } from "./chat/commands";
import { sessionCommands } from "./chat/sessions";
import { undoCommands } from "./chat/undo";
import { ChatView } from "./chat/view";
import { Approvals } from "./editing/approvals";
import { bufferRequests } from "./editing/buffers";
import { followUnsavedWork } from "./editing/conflicts";
import { ProblemFixes } from "./editing/context";
import { Previews } from "./editing/previews";
import { reviewCommands } from "./editing/review";
import { followBackground } from "./language/background";
import { Errors } from "./language/errors";
import { answerSymbol } from "./language/symbols";
import { changeCommands } from "./learned/changes";
import { experimentCommands } from "./learned/experiments";
import { libraryCommands } from "./learned/library";
import { LearnedTree } from "./learned/tree";
import { showNotices } from "./notices";
import { remedyCommands } from "./remedies";
import { Servers } from "./server/servers";
import { setupCommands } from "./setup/commands";
import { followSetup } from "./setup/progress";
import { modelRequests } from "./setup/supplied";
import { showStatus } from "./status";
import { type CommandTable, showFailure } from "./ui";

let servers: Servers | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const previews = new Previews();
  const approvals = new Approvals(previews);
  const errors = new Errors();
  servers = new Servers(context, (server) => ({
    ...bufferRequests,
    ...modelRequests(server),
    "nightdesk/symbol": (query) => answerSymbol(server, query),
    "nightdesk/errors": (params) => errors.list(server, params),
    "nightdesk/approve": (request, token) => approvals.ask(server, request, token),
  }));
  const chats = new Chats(servers, context.workspaceState);
  const view = new ChatView(context.extensionUri, chats, approvals);
  const tree = new LearnedTree(servers);
  const commands: CommandTable = {
    ...askCommands(chats, view),
    ...chatCommands(chats, view, approvals),
    ...choiceCommands(chats),
    ...sessionCommands(servers, chats, view),
    ...undoCommands(chats, view),
    ...reviewCommands(chats, previews),
    ...changeCommands(servers, previews, chats),
    ...libraryCommands(servers),
    ...experimentCommands(servers),
    ...setupCommands(context, servers, previews),
    ...remedyCommands,
    refresh: () => tree.refresh(),
  };
  context.subscriptions.push(
    previews,
    errors,
    followBackground(),
    followUnsavedWork(),
    followSetup(context, servers),
    view,
    tree,
    servers.onChange(
      (server) => server && ["starting", "stopped"].includes(server.state) && approvals.withdraw(server),
    ),
    showStatus(servers, approvals),
    showNotices(servers, view),
    vscode.languages.registerCodeActionsProvider({ scheme: "file" }, new ProblemFixes(), {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`nightdesk.${name}`, (...given: never[]) =>
        Promise.resolve()
          .then(() => run(...given))
          .catch(showFailure),
      ),
    ),
  );
  servers.start();
}

export async function deactivate(): Promise<void> {
  await servers?.stop();
}
