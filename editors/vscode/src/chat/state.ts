import { withoutShellAdvice } from "../advice";
import { type Approvals, isPreviewed, type Question } from "../editing/approvals";
import { labelOf } from "../editing/context";
import type { Card, PageState } from "./bridge";
import type { Chats } from "./chats";
import type { Conversation } from "./conversation";

/** All that the page shows around the conversation. */
export function pageState(chats: Chats, approvals: Approvals): PageState {
  const conversation = chats.current;
  if (!conversation) {
    const remedy = { title: "Open Folder", command: "openFolder" };
    return {
      session: "",
      busy: false,
      cards: [],
      obstacle: { message: "Nightdesk works in a folder.", remedy },
    };
  }
  const { server, status } = conversation;
  const place = chats.place;
  return {
    session: conversation.sessionId ?? server.folder.uri.toString(),
    busy: conversation.busy,
    meter: conversation.timeline.meter,
    model: status && !status.problem ? status.model.replace(/^editor:/, "") || "default model" : undefined,
    approval: status?.approval,
    folder: chats.servers.all.length > 1 ? server.folder.name : undefined,
    place: place && labelOf(place),
    cards: approvals.questions.map((question) => card(question, chats)),
    obstacle: obstacle(conversation),
  };
}

function card({ id, server, request, files }: Question, chats: Chats): Card {
  const { kind, title, subject, always, sessionId } = request;
  const previewed = isPreviewed(request);
  const asker = chats.find(server, sessionId);
  return {
    ...{ id, kind, title, subject, always, previewed },
    detail: previewed ? "" : request.detail,
    folder: chats.servers.all.length > 1 ? server.folder.name : undefined,
    session: asker && asker !== chats.current ? asker.timeline.title || "Untitled" : undefined,
    files: request.files.map(({ path, name }) => ({ path, name, accepted: files?.includes(path) ?? true })),
  };
}

function obstacle({ server, status }: Conversation): PageState["obstacle"] {
  if (server.problem) return { message: server.problem, remedy: server.remedy };
  if (!status?.problem) return undefined;
  return {
    message: withoutShellAdvice(status.problem),
    remedy: { title: "Set Up Model", command: "setUpModel" },
  };
}
