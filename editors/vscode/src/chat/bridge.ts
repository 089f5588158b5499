// What passes between the extension and the chat's web page.

import type { Spending } from "../format";
import type {
  Approval,
  ChangedFile,
  Completion,
  Decision,
  FileLocation,
  ImageInput,
  ToolEnd,
  ToolStart,
  WorkspaceStatus,
} from "../protocol";

/** It runs `nightdesk.<command>`, whose argument gains the chat's `server`. */
export interface Button {
  title: string;
  command: string;
  argument?: object;
  /** It goes with the user's next message. */
  expires?: boolean;
}

export interface UserItem {
  kind: "user";
  text: string;
  /** The file or selection that went with it. */
  place?: string;
  images: number;
  /** The session has taken it in. */
  logged?: boolean;
  /** Known once its turn has ended. */
  messageId?: number;
}

export interface TextItem {
  kind: "reply" | "reasoning";
  text: string;
}

export interface ToolItem {
  kind: "tool";
  toolKind: ToolStart["kind"];
  label: string;
  title: string;
  output: string;
  location?: FileLocation;
  /** Unset while it runs. */
  outcome?: ToolEnd["outcome"];
  /** A subagent's own calls. */
  steps: ToolItem[];
}

export interface NoteItem {
  kind: "note";
  icon: string;
  text: string;
  detail?: string;
  buttons?: Button[];
}

export interface ChangesItem {
  kind: "changes";
  /** Of the message that began the turn. */
  messageId?: number;
  /** Of all that the turn changed. `files` leaves out what has been taken back. */
  paths: string[];
  files: Pick<ChangedFile, "path" | "status" | "added" | "removed">[];
  buttons: Button[];
}

export interface BriefingItem {
  kind: "briefing";
  summary: string;
  text: string;
}

export interface LessonItem {
  kind: "lesson";
  text: string;
  commit: string;
  proposal: boolean;
  /** Why it is only proposed. */
  doubts?: string[];
  /** What the user made of it. */
  decision?: string;
}

export type Item = UserItem | TextItem | ToolItem | ChangesItem | NoteItem | BriefingItem | LessonItem;

export interface Meter extends Spending {
  contextTokens: number;
  contextWindow: number;
}

export interface Card extends Pick<Approval, "kind" | "title" | "subject" | "detail" | "always"> {
  id: number;
  /** Its detail is shown in an editor. */
  previewed: boolean;
  /** Named where the workspace has several. */
  folder?: string;
  /** The title of the session that asks, if that is not the one on screen. */
  session?: string;
  files: { path: string; name: string; accepted: boolean }[];
}

export interface PageState {
  /** Names the session's draft. */
  session: string;
  busy: boolean;
  meter?: Meter;
  model?: string;
  approval?: WorkspaceStatus["approval"];
  folder?: string;
  place?: string;
  cards: Card[];
  obstacle?: { message: string; remedy: Button };
}

/** All that the page may ask for. */
export interface HostCalls {
  ready(): void;
  send(prompt: string, images: ImageInput[], withPlace: boolean): void;
  stop(): void;
  complete(word: string): Promise<Completion[]>;
  isFile(mention: string): Promise<boolean>;
  open(mention: string): Promise<void>;
  answer(id: number, decision: Decision): void;
  /** Sets which of a question's files a yes would accept. */
  tick(id: number, files: string[]): void;
  goToSession(id: number): void;
  preview(id: number): Promise<void>;
  command(name: string, argument?: object): Promise<void>;
}

export interface ToHost {
  id: number;
  method: keyof HostCalls;
  given: unknown[];
}

export type ToPage =
  | { type: "reset"; items: Item[]; session: string }
  | { type: "update"; items: [index: number, item: Item][]; state: PageState }
  | { type: "focus"; draft?: string }
  | { type: "result"; id: number; value: unknown };
