import * as vscode from "vscode";

import type { Commands } from "../protocol";
import type { Server } from "../server/server";
import { keyName, setting } from "../server/settings";
import { given, inert, messageOf, pick } from "../ui";
import { suppliedModels } from "./supplied";

type Provider = NonNullable<Commands["models.list"]["params"]["provider"]>;

interface Choice {
  provider?: Provider;
  baseUrl?: string;
  model?: string;
}

const BOX = { title: "Set Up Model", ignoreFocusOut: true };
const PROVIDERS: (vscode.QuickPickItem & Choice)[] = [
  { label: "Anthropic", provider: "anthropic" },
  { label: "OpenAI", provider: "openai" },
  {
    label: "OpenAI-compatible server",
    description: "llama.cpp, vLLM, OpenRouter, Ollama on another machine",
    provider: "openai-compatible",
  },
];

/** Asks for a model and saves it in the user's settings. An address and a key are tried before they are saved. */
export async function setUpModel(server: Server, secrets: vscode.SecretStorage): Promise<void> {
  const offers = Promise.all([suppliedModels(), localModels(server)]);
  const picked = await pick<vscode.QuickPickItem & Choice>(
    offers.then((found) => [...found.flat(), ...PROVIDERS]),
    { ...BOX, placeHolder: "Which model, or who serves it?", matchOnDescription: true },
  );
  const { provider, baseUrl, model } =
    picked.provider && !picked.model ? await askForEndpoint(server, picked.provider, secrets) : picked;
  const settings = vscode.workspace.getConfiguration("nightdesk");
  await Promise.all(
    Object.entries({ provider, baseUrl, model }).map(async ([name, value]) =>
      settings.update(name, value, vscode.ConfigurationTarget.Global),
    ),
  );
}

async function localModels(server: Server): Promise<(vscode.QuickPickItem & Choice)[]> {
  return (await server.run("models.local", {}).catch(() => [])).flatMap(({ name, baseUrl, models }) =>
    models.map((model) => ({
      label: model,
      description: `${name}, on this machine`,
      provider: "openai-compatible" as const,
      baseUrl,
      model,
    })),
  );
}

async function askForEndpoint(
  server: Server,
  provider: Provider,
  secrets: vscode.SecretStorage,
): Promise<Choice> {
  let baseUrl = provider === "openai-compatible" ? (setting<string>("baseUrl") ?? "") : undefined;
  for (let problem = ""; ;) {
    if (baseUrl !== undefined) {
      baseUrl = await input({
        prompt: `${problem}The server's address`,
        value: baseUrl,
        placeHolder: "http://localhost:8080/v1",
        validateInput: (text) =>
          /^https?:\/\/\S+$/i.test(text.trim()) ? undefined : "It starts with http:// or https://.",
      });
      problem = "";
    }
    const key = await input({
      prompt: `${problem}The API key. Leave it empty to keep the one you have, or if none is needed.`,
      password: true,
    });
    const apiKey = key || (await secrets.get(keyName(provider, baseUrl)));
    let models: string[];
    try {
      models = await server.runLong("Checking", "models.list", { provider, baseUrl, apiKey });
    } catch (error) {
      if (error instanceof vscode.CancellationError || server.state === "stopped") throw error;
      problem = `${inert(messageOf(error))} `;
      continue;
    }
    const model = await askForModel(models, !baseUrl);
    if (key) await secrets.store(keyName(provider, baseUrl), key);
    return { provider, baseUrl, model };
  }
}

async function askForModel(models: string[], hasDefault: boolean): Promise<string | undefined> {
  const items: (vscode.QuickPickItem & { model?: string; typed?: boolean })[] = [
    ...(hasDefault ? [{ label: "The Default Model" }] : []),
    ...models.map((model) => ({ label: model, model })),
    { label: "Another Model…", typed: true, alwaysShow: true },
  ];
  const { model, typed } = await pick(items, { ...BOX, placeHolder: "Which model?" });
  return typed ? (await input({ prompt: "The model's name" })) || undefined : model;
}

async function input(options: vscode.InputBoxOptions): Promise<string> {
  return (await given(vscode.window.showInputBox({ ...BOX, ...options }))).trim();
}
