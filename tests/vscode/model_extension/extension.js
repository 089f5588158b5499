// Passes each request on to the scripted server, which refuses a conversation that a real provider would.
const vscode = require("vscode");

const MODEL = {
  id: "lent",
  name: "Lent Model",
  family: "lent",
  version: "1",
  maxInputTokens: 100_000,
  maxOutputTokens: 4_000,
  capabilities: { toolCalling: true },
};

exports.activate = () =>
  vscode.lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: async () => 1,
    provideLanguageModelChatResponse: respond,
  });

async function respond(model, messages, { tools = [] }, progress, token) {
  const abort = new AbortController();
  token.onCancellationRequested(() => abort.abort());
  const functions = tools.map(({ name, description, inputSchema: parameters }) => ({
    type: "function",
    function: { name, description, parameters },
  }));
  const body = { model: model.id, stream: true, messages: messages.flatMap(convert) };
  const response = await fetch(`${process.env.NIGHTDESK_BASE_URL}/chat/completions`, {
    method: "POST",
    body: JSON.stringify(functions.length ? { ...body, tools: functions } : body),
    signal: abort.signal,
  });
  if (!response.ok) throw new Error((await response.json()).error.message);

  const calls = [];
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: {"))) {
      const delta = JSON.parse(line.slice(6)).choices[0]?.delta ?? {};
      if (delta.content) progress.report(new vscode.LanguageModelTextPart(delta.content));
      for (const { index, id, function: piece } of delta.tool_calls ?? []) {
        calls[index] ??= { id, name: piece.name, input: "" };
        calls[index].input += piece.arguments ?? "";
      }
    }
  }
  for (const { id, name, input } of calls)
    progress.report(new vscode.LanguageModelToolCallPart(id, name, JSON.parse(input)));
}

function convert({ role, content }) {
  const textOf = (parts) => parts.map((part) => part.value ?? "").join("");
  const results = content.filter((part) => part instanceof vscode.LanguageModelToolResultPart);
  if (results.length)
    return results.map((part) => ({ role: "tool", tool_call_id: part.callId, content: textOf(part.content) }));
  if (role === vscode.LanguageModelChatMessageRole.User) return { role: "user", content: textOf(content) };
  const calls = content
    .filter((part) => part instanceof vscode.LanguageModelToolCallPart)
    .map(({ callId: id, name, input }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(input) },
    }));
  return { role: "assistant", content: textOf(content), ...(calls.length ? { tool_calls: calls } : {}) };
}
