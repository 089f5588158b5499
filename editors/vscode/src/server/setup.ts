import * as vscode from "vscode";

import type { Previews } from "../editing/previews";
import { compact, counted, spending, tokensOf } from "../format";
import { type CommandTable, given, tell } from "../ui";
import { installServer } from "./executable";
import type { Servers } from "./servers";
import { keyName, setting } from "./settings";

const PROVIDERS = [
  { label: "Anthropic", provider: "anthropic" },
  { label: "OpenAI", provider: "openai" },
  {
    label: "OpenAI-compatible server",
    description: "Ollama, llama.cpp, vLLM, OpenRouter",
    provider: "openai-compatible",
  },
];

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
    tell("Nightdesk's server is installed.");
  }

  return {
    setUpModel: () => setUpModel(context.secrets),
    installServer: () => (installing ??= install().finally(() => (installing = undefined))),
    restart: () => servers.restart(),
    showLog: () => servers.log.show(),

    async forgetKeys() {
      const names = await context.secrets.keys();
      for (const name of names) await context.secrets.delete(name);
      tell(`Forgot ${counted(names.length, "key")}.`);
    },

    async checkSetup() {
      const checks = await (await servers.pick()).runLong("Checking the setup", "doctor", { ping: true });
      const lines = checks.map(
        ({ state, name, detail }) => `${state.padEnd(8)} ${name.padEnd(10)} ${detail}`,
      );
      await previews.showText("Nightdesk setup", lines.join("\n"));
    },

    async usage() {
      const rows = await (await servers.pick()).run("usage", { days: 30 });
      if (!rows.length) return tell("No model was called in the last 30 days.");
      const items = rows.map(({ role, calls, usage }) => ({
        label: role,
        description: `${counted(calls, "call")} · ${spending(tokensOf(usage), usage.cost)}`,
        detail:
          `${compact(usage.inputTokens)} in, ${compact(usage.cacheReadTokens)} read from the cache, ` +
          `${compact(usage.cacheWriteTokens)} written to it, ${compact(usage.outputTokens)} out`,
      }));
      await vscode.window.showQuickPick(items, { title: "Usage in the Last 30 Days" });
    },
  };
}

async function setUpModel(secrets: vscode.SecretStorage): Promise<void> {
  const shared = { title: "Set Up Model", ignoreFocusOut: true };
  const input = async (options: vscode.InputBoxOptions) =>
    (await given(vscode.window.showInputBox({ ...shared, ...options }))).trim();

  const { provider } = await given(
    vscode.window.showQuickPick(PROVIDERS, { ...shared, placeHolder: "Who serves the model?" }),
  );
  const baseUrl =
    provider === "openai-compatible"
      ? await input({
          prompt: "The server's address",
          value: setting("baseUrl") ?? "http://localhost:11434/v1",
          validateInput: (text) =>
            /^https?:\/\/\S+$/i.test(text.trim()) ? undefined : "It starts with http:// or https://.",
        })
      : undefined;
  const key = await input({
    prompt: "The API key. Leave it empty to keep the one you have, or if none is needed.",
    password: true,
  });
  const model = await input({
    prompt: `The model. Leave it empty for ${baseUrl ? "the server's only one" : "the default"}.`,
  });

  if (key) await secrets.store(keyName(provider, baseUrl), key);
  const settings = vscode.workspace.getConfiguration("nightdesk");
  const values = Object.entries({ provider, baseUrl, model: model || undefined });
  await Promise.all(
    values.map(async ([name, value]) => settings.update(name, value, vscode.ConfigurationTarget.Global)),
  );
}
