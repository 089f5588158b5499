import { basename } from "node:path";

import * as vscode from "vscode";

import { ago, counted } from "../format";
import type { SessionHit, SessionInfo } from "../protocol";
import type { Server } from "../server/server";
import type { Servers } from "../server/servers";
import { type CommandTable, literally, messageOf, openFile, pick, showFailure } from "../ui";
import type { Chats } from "./chats";
import type { ChatView } from "./view";

const TYPING_MS = 120;
const RESUME = { iconPath: new vscode.ThemeIcon("comment-discussion"), tooltip: "Resume in the Chat" };

interface Found extends vscode.QuickPickItem {
  server: Server;
  hit: SessionHit;
}

export function sessionCommands(servers: Servers, chats: Chats, view: ChatView): CommandTable {
  /** A session goes on in its own folder, if that is open. */
  async function open(server: Server, session?: SessionInfo): Promise<void> {
    chats.open((session && servers.at(session.folder)) ?? server, session?.sessionId);
    await view.focus();
  }

  return {
    newSession: () => open(chats.turnTo().server),
    searchSessions: () => search(servers, open),

    async resumeSession() {
      const { server } = chats.turnTo();
      await open(server, await pickSession(server, "Resume Session"));
    },

    async deleteSession() {
      const { server } = chats.turnTo();
      const { sessionId } = await pickSession(server, "Delete Session");
      await server.run("sessions.delete", { sessionId });
      for (const each of chats.all) if (each.sessionId === sessionId) chats.open(each.server);
    },
  };
}

async function pickSession(server: Server, title: string): Promise<SessionInfo> {
  const items = (await server.run("sessions.list", { limit: 500 })).map((session) => ({
    label: session.title,
    description: `${whereAndWhen(server, session)} · ${counted(session.messages, "message")}`,
    session,
  }));
  const placeHolder = items.length ? "Filter by title" : "There is no session yet";
  return (await pick(items, { title, placeHolder })).session;
}

function whereAndWhen(server: Server, { folder, updated }: SessionInfo): string {
  const several = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
  const named = folder && (several || folder !== server.status?.root);
  return named ? `${basename(folder)} · ${ago(updated)}` : ago(updated);
}

/** Go to Symbol sends only a query's first word. This picker sends the whole question. */
function search(servers: Servers, resume: (server: Server, session: SessionInfo) => Promise<void>): void {
  const title = "Search Sessions";
  const picker = Object.assign(vscode.window.createQuickPick<Found>(), {
    title,
    placeholder: "Words, or a whole question",
  });
  let timer: NodeJS.Timeout | undefined;

  async function find(query: string): Promise<void> {
    picker.busy = true;
    try {
      const found = await Promise.all(servers.byStore.map((server) => hitsOf(server, query)));
      if (query !== picker.value) return;
      picker.items = found
        .flat()
        .map(literally)
        .sort((a, b) => b.hit.score - a.hit.score);
      picker.title = title;
    } catch (error) {
      picker.title = messageOf(error);
    } finally {
      picker.busy = false;
    }
  }

  async function openTranscript(
    { server, hit: { sessionId, messageId } }: Found,
    query: string,
  ): Promise<void> {
    const { path, line } = await server.run("sessions.locate", { sessionId, messageId, query });
    await openFile(path, line);
  }

  picker.onDidChangeValue((query) => {
    clearTimeout(timer);
    timer = setTimeout(() => void find(query), TYPING_MS);
  });
  picker.onDidAccept(() => {
    const [found] = picker.selectedItems;
    if (!found) return;
    openTranscript(found, picker.value).catch(showFailure);
    picker.hide();
  });
  picker.onDidTriggerItemButton(({ item }) => {
    picker.hide();
    resume(item.server, item.hit).catch(showFailure);
  });
  picker.onDidHide(() => {
    clearTimeout(timer);
    picker.dispose();
  });
  picker.show();
}

async function hitsOf(server: Server, query: string): Promise<Found[]> {
  const hits = query.trim() ? await server.run("sessions.search", { query, limit: 20 }) : [];
  return hits.map((hit) => ({
    server,
    hit,
    label: hit.title,
    description: whereAndWhen(server, hit),
    detail: hit.snippet,
    buttons: [RESUME],
    alwaysShow: true,
  }));
}
