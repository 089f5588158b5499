import * as vscode from "vscode";

const PASSED_ON = [
  "provider",
  "model",
  "auxModel",
  "baseUrl",
  "effort",
  "approval",
  "contextWindow",
  "reviewInterval",
  "feedback",
  "sessionSymbols",
];
const KEY_VARIABLES: Record<string, string> = { anthropic: "ANTHROPIC_API_KEY", openai: "OPENAI_API_KEY" };

/** The user's own value. Neither a workspace's value nor our default counts: those would outrank config.toml. */
export function setting<T>(name: string): T | undefined {
  const value = vscode.workspace.getConfiguration("nightdesk").inspect<T>(name)?.globalValue;
  return value === "" || value === null ? undefined : value;
}

/** A key is stored under its endpoint, so a change of endpoint never carries it along. */
export function keyName(provider: string | undefined, baseUrl: string | undefined): string {
  return `key:${baseUrl ?? provider}`;
}

export async function launchSettings(
  secrets: vscode.SecretStorage,
): Promise<{ options: Record<string, unknown>; env: NodeJS.ProcessEnv }> {
  const options = Object.fromEntries(PASSED_ON.map((name) => [name, setting(name)]));
  const { PYTHONPATH, ...env } = process.env;
  if (PYTHONPATH !== undefined) env.NIGHTDESK_USER_PYTHONPATH = PYTHONPATH;

  const [provider, baseUrl] = [setting<string>("provider"), setting<string>("baseUrl")];
  const key = (provider ?? baseUrl) && (await secrets.get(keyName(provider, baseUrl)));
  const variable = KEY_VARIABLES[provider ?? ""];
  if (key && baseUrl) options.apiKey = key;
  // As `apiKey`, a provider's key would also go to a base URL that config.toml names.
  else if (key && variable) env[variable] = key;
  return { options, env };
}
