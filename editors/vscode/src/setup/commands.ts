import * as vscode from "vscode";

import type { Previews } from "../editing/previews";
import { compact, counted, spending, tokensOf } from "../format";
import { installServer, removeOtherInstalls } from "../server/executable";
import type { Servers } from "../server/servers";
import { type CommandTable, pick, tell } from "../ui";
import { setUpModel } from "./model";

export function setupCommands(
  context: vscode.ExtensionContext,
  servers: Servers,
  previews: Previews,
): CommandTable {
  let installing: Promise<void> | undefined;

  async function install(): Promise<void> {
    const options = {
      location: vscode.ProgressLocation.Notification,
      title: "Installing Nightdesk's server",
      cancellable: true,
    };
    await vscode.window.withProgress(options, (_, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => abort.abort());
      return installServer(context, servers.log, abort.signal);
    });
    await servers.restart();
    await removeOtherInstalls(context);
    tell("Nightdesk's server is installed.");
  }

  return {
    setUpModel: async () => setUpModel(servers.all[0] ?? (await servers.pick()), context.secrets),
    installServer: () => (installing ??= install().finally(() => (installing = undefined))),
    restart: () => servers.restart(),
    showLog: () => servers.log.show(),

    async removeRule() {
      const server = await servers.pick(servers.byStore);
      const items = (await server.run("rules.list", {})).map(({ id, kind, rule }) => ({
        label: rule,
        description: kind,
        id,
      }));
      const placeHolder = items.length ? "Pick one to remove it" : "Nothing is always allowed here";
      const { id } = await pick(items, { title: "“Always Allow” Rules", placeHolder });
      tell(`Nightdesk will ask again about ${(await server.run("rules.remove", { id })).rule}`);
    },

    async forgetKeys() {
      const names = await context.secrets.keys();
      for (const name of names) await context.secrets.delete(name);
      tell(`Forgot ${counted(names.length, "key")}.`);
    },

    async checkSetup() {
      const checks = await (await servers.pick()).runLong("Checking the setup", "doctor", { ping: true });
      const lines = checks.map(
        ({ state, name, detail }) => `${state.padEnd(8)} ${name.padEnd(12)} ${detail}`,
      );
      await previews.showText("nightdesk-text", "Nightdesk setup", lines.join("\n"));
    },

    async usage() {
      const rows = await (await servers.pick()).run("usage", { days: 30 });
      if (!rows.length) return tell("No model was called in the last 30 days.");
      const items = rows.map(({ role, calls, usage }) => ({
        label: role,
        description: `${counted(calls, "call")} · ${spending({ ...usage, tokens: tokensOf(usage) })}`,
        detail:
          `${compact(usage.inputTokens)} in, ${compact(usage.cacheReadTokens)} read from the cache, ` +
          `${compact(usage.cacheWriteTokens)} written to it, ${compact(usage.outputTokens)} out`,
      }));
      await pick(items, { title: "Usage in the Last 30 Days" });
    },
  };
}
