import type * as vscode from "vscode";

import type { AskParams } from "../protocol";
import type { Server } from "../server/server";
import { setting } from "../server/settings";

export type Chosen = Pick<AskParams, "approval" | "model">;
type Stored = Record<string, { value: string; settings: string }>;

/** A choice lapses when the user changes a setting that it was made against. */
const SETTINGS: Record<string, string[]> = {
  approval: ["approval"],
  model: ["model", "provider", "baseUrl"],
};

/** The mode and model last picked in a folder, for its next session. The server keeps a started session's. */
export class Choices {
  private readonly key: string;

  constructor(
    private readonly memory: vscode.Memento,
    server: Server,
  ) {
    this.key = `choices:${server.folder.uri.toString()}`;
  }

  get(): Chosen {
    const stored = Object.entries(this.memory.get<Stored>(this.key, {}));
    const valid = stored.filter(([name, { settings }]) => settings === settingsFor(name));
    return Object.fromEntries(valid.map(([name, { value }]) => [name, value]));
  }

  /** Or they would come back if the settings did. */
  dropLapsed(): Promise<void> {
    return this.set({});
  }

  async set(chosen: Chosen): Promise<void> {
    const entries = Object.entries({ ...this.get(), ...chosen });
    const stored = entries.map(([name, value]) => [name, { value, settings: settingsFor(name) }]);
    await this.memory.update(this.key, Object.fromEntries(stored));
  }
}

function settingsFor(name: string): string {
  return JSON.stringify(SETTINGS[name]?.map(setting));
}
