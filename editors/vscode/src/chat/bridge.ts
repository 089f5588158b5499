// What passes between the extension and the chat's web page.

import type { Approval, Completion, Image, ToolEnd, ToolStart, Decision, WorkspaceStatus } from "../protocol";

export interface UserItem {
  kind: "user";
  text: string;
  /** The file or selection that went with it. */
  place?: string;
  images: number;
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
  /** The turn ended early, and a message would take it up again. */
  resumable?: boolean;
}

export interface LessonItem {
  kind: "lesson";
  text: string;
  commit: string;
  proposal: boolean;
  /** What the user made of it. */
  ruling?: string;
}

export type Item = UserItem | TextItem | ToolItem | NoteItem | LessonItem;

export interface Meter {
  tokens: number;
  cost: number;
  contextTokens: number;
  contextWindow: number;
}

export interface Card extends Pick<Approval, "kind" | "title" | "subject" | "detail" | "always"> {
  id: number;
  /** Its detail is shown in an editor. */
  previewed: boolean;
  /** Named where the workspace has several. */
  folder?: string;
}

export interface PageState {
  busy: boolean;
  meter?: Meter;
  model?: string;
  approval?: WorkspaceStatus["approval"];
  folder?: string;
  place?: string;
  cards: Card[];
  obstacle?: { message: string; remedy: string; command: PageCommand };
}

export type PageCommand =
  | "chooseModel"
  | "chooseApproval"
  | "chooseFolder"
  | "setUpModel"
  | "installServer"
  | "restart"
  | "usage"
  | "openFolder";
export type LessonCommand = "showChange" | "revertChange" | "acceptProposal";

/** All that the page may ask for. */
export interface HostCalls {
  ready(): void;
  send(prompt: string, images: Image[], withPlace: boolean): void;
  stop(): void;
  complete(word: string): Promise<Completion[]>;
  isFile(mention: string): Promise<boolean>;
  open(mention: string): Promise<void>;
  answer(id: number, verdict: Decision): void;
  preview(id: number): Promise<void>;
  command(name: PageCommand): Promise<void>;
  lesson(name: LessonCommand, commit: string, proposal: boolean): Promise<void>;
}

export interface ToHost {
  id: number;
  method: keyof HostCalls;
  given: unknown[];
}

export type ToPage =
  | { type: "reset"; items: Item[] }
  | { type: "update"; items: [index: number, item: Item][]; state: PageState }
  | { type: "focus" }
  | { type: "result"; id: number; value: unknown };
