// The models of VS Code's Language Model API, supplied to the server.

import * as vscode from "vscode";

import type { ChatMessage } from "../protocol";
import type { Handlers } from "../server/client";
import type { Server } from "../server/server";

const { User, Assistant } = vscode.LanguageModelChatMessageRole;

/** The name by which the settings and the server know it. */
export function nameOf({ vendor, id }: vscode.LanguageModelChat): string {
  return `editor:${vendor}/${id}`;
}

export async function suppliedModels(): Promise<(vscode.QuickPickItem & { model: string })[]> {
  return (await vscode.lm.selectChatModels()).map((model) => ({
    label: model.name,
    description: `${model.vendor}, through VS Code; needs no key`,
    model: nameOf(model),
  }));
}

export function modelRequests(server: Server): Pick<Handlers, "nightdesk/model" | "nightdesk/chat"> {
  return {
    "nightdesk/model": async ({ model }) => ({ window: (await find(model)).maxInputTokens }),

    async "nightdesk/chat"({ model, system, tools, messages, partialResultToken }, token) {
      const options = {
        justification: "Nightdesk uses it for your requests, and to review finished work in the background.",
        tools: tools.map(({ name, description, parameters }) => ({
          name,
          description,
          inputSchema: parameters,
        })),
      };
      const { stream } = await (
        await find(model)
      ).sendRequest(conversation(system, messages), options, token);
      const calls = [];
      for await (const part of stream) {
        if (token.isCancellationRequested) break;
        if (part instanceof vscode.LanguageModelTextPart)
          await server.progress(partialResultToken, part.value);
        else if (part instanceof vscode.LanguageModelToolCallPart)
          calls.push({ id: part.callId, name: part.name, arguments: JSON.stringify(part.input) });
      }
      return { calls };
    },
  };
}

async function find(name: string): Promise<vscode.LanguageModelChat> {
  const vendor = /:(.*?)\//.exec(name)?.[1];
  const found = (await vscode.lm.selectChatModels({ vendor })).find((model) => nameOf(model) === name);
  if (!found) throw new Error("VS Code does not offer it now.");
  return found;
}

/** The API has no role for a system prompt, and takes the results of one reply's calls as one message. */
function conversation(system: string, messages: ChatMessage[]): vscode.LanguageModelChatMessage[] {
  const sent = system ? [vscode.LanguageModelChatMessage.User(system)] : [];
  messages.forEach((message, index) => {
    const joins = message.role === "tool" && messages[index - 1]?.role === "tool";
    if (joins) sent.at(-1)?.content.push(...partsOf(message));
    else
      sent.push(
        new vscode.LanguageModelChatMessage(
          message.role === "assistant" ? Assistant : User,
          partsOf(message),
        ),
      );
  });
  return sent;
}

function partsOf({ role, text, images, calls, callId }: ChatMessage): vscode.LanguageModelInputPart[] {
  const content = [
    ...(text ? [new vscode.LanguageModelTextPart(text)] : []),
    ...images.map(({ data, mediaType }) =>
      vscode.LanguageModelDataPart.image(Buffer.from(data, "base64"), mediaType),
    ),
  ];
  if (role === "tool") return [new vscode.LanguageModelToolResultPart(callId, content)];
  return [
    ...content,
    ...calls.map(
      (call) =>
        new vscode.LanguageModelToolCallPart(call.id, call.name, JSON.parse(call.arguments) as object),
    ),
  ];
}
