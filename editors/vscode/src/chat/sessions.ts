import * as vscode from "vscode";

import { ago, counted } from "../format";
import type { SessionHit } from "../protocol";
import type { Server } from "../server/server";
import type { Servers } from "../server/servers";
import { type CommandTable, given, messageOf, openFile, showFailure } from "../ui";
import type { Chats } from "./chats";
import type { ChatView } from "./view";

const TYPING_MS = 120;
const RESUME = { iconPath: new vscode.ThemeIcon("comment-discussion"), tooltip: "Resume in the Chat" };

interface Found extends vscode.QuickPickItem {
  server: Server;
  hit: SessionHit;
}

export function sessionCommands(servers: Servers, chats: Chats, view: ChatView): CommandTable {
  async function open(server: Server, sessionId?: string): Promise<void> {
    chats.open(server, sessionId);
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
      const { server, sessionId: current } = chats.turnTo();
      const { sessionId } = await server.run("sessions.delete", {
        sessionId: await pickSession(server, "Delete Session"),
      });
      if (sessionId === current) chats.open(server);
    },
  };
}

async function pickSession(server: Server, title: string): Promise<string> {
  const items = (await server.run("sessions.list", { limit: 500 })).map((session) => ({
    label: session.title,
    description: `${ago(session.updated)} · ${counted(session.messages, "message")}`,
    sessionId: session.sessionId,
  }));
  const placeHolder = items.length ? "Filter by title" : "There is no session yet";
  return (await given(vscode.window.showQuickPick(items, { title, placeHolder }))).sessionId;
}

/** Go to Symbol sends only a query's first word. This picker sends the whole question. */
function search(servers: Servers, resume: (server: Server, sessionId: string) => Promise<void>): void {
  const title = "Search Sessions";
  const picker = Object.assign(vscode.window.createQuickPick<Found>(), {
    title,
    placeholder: "Words, or a whole question",
  });
  let timer: NodeJS.Timeout | undefined;

  async function find(query: string): Promise<void> {
    picker.busy = true;
    try {
      const found = await Promise.all(
        servers.all.map((server) => hitsOf(server, query, servers.all.length > 1)),
      );
      if (query !== picker.value) return;
      picker.items = found.flat().sort((a, b) => b.hit.score - a.hit.score);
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
    resume(item.server, item.hit.sessionId).catch(showFailure);
  });
  picker.onDidHide(() => {
    clearTimeout(timer);
    picker.dispose();
  });
  picker.show();
}

async function hitsOf(server: Server, query: string, nameFolder: boolean): Promise<Found[]> {
  const hits = query.trim() ? await server.run("sessions.search", { query, limit: 20 }) : [];
  return hits.map((hit) => ({
    server,
    hit,
    label: hit.title,
    description: nameFolder ? `${server.folder.name} · ${ago(hit.updated)}` : ago(hit.updated),
    detail: hit.snippet,
    buttons: [RESUME],
    alwaysShow: true,
  }));
}
