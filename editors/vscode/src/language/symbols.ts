import { dirname, parse, relative } from "node:path";

import * as vscode from "vscode";

import type { Replacement, SymbolAnswer, SymbolQuery } from "../protocol";
import { pathOf, uriOf } from "../server/paths";
import type { Server } from "../server/server";
import { messageOf } from "../ui";
import { load, reloaded } from "./background";
import { filesUsing, provided, serverStarted } from "./references";
import { isTypeScript } from "./typescript";

type Found = vscode.Location | vscode.LocationLink;

/** Answers from the other language servers. A rename comes back as its edits, and changes nothing. */
export async function answerSymbol(server: Server, query: SymbolQuery): Promise<SymbolAnswer> {
  const [uri, position] = [uriOf(server, query.path), new vscode.Position(query.line, query.character)];
  const place = ({ uri, range: { start, end } }: vscode.Location, newText = ""): Replacement => ({
    path: pathOf(server, uri),
    line: start.line,
    character: start.character,
    endLine: end.line,
    endCharacter: end.character,
    newText,
  });
  const edits = (edit: vscode.WorkspaceEdit) =>
    edit.entries().flatMap(([uri, all]) => all.map(({ range, newText }) => place({ uri, range }, newText)));

  try {
    await Promise.all([load(uri), reloaded()]);
    await serverStarted(uri);
    switch (query.action) {
      case "references":
      case "definition": {
        const places = await locations(
          query.action === "references" ? "Reference" : "Definition",
          uri,
          position,
        );
        return places.length ? { places: places.map((each) => place(each)) } : unknown();
      }
      case "type": {
        const hovers = (await provided<vscode.Hover[]>("Hover", uri, position)) ?? [];
        const parts = hovers.flatMap(({ contents }) => contents as vscode.MarkdownString[]);
        return parts.length ? { text: parts.map(({ value }) => value.trim()).join("\n\n") } : unknown();
      }
      case "rename": {
        const edit = await provided<vscode.WorkspaceEdit>("DocumentRename", uri, position, query.newName);
        return edit ? { places: edits(edit) } : unknown();
      }
      case "renameFile":
        return { places: edits(await editsForMove(uri, uriOf(server, query.newName))) };
    }
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

function unknown(): SymbolAnswer {
  return { problem: "No language server in VS Code knows this symbol." };
}

async function locations(
  name: string,
  uri: vscode.Uri,
  position: vscode.Position,
): Promise<vscode.Location[]> {
  return ((await provided<Found[]>(name, uri, position)) ?? [])
    .map((found) =>
      "uri" in found
        ? found
        : { uri: found.targetUri, range: found.targetSelectionRange ?? found.targetRange },
    )
    .filter((found) => found.uri.scheme === "file");
}

/** VS Code cannot be asked what a move would change. TypeScript tells it as the rename of an import's path. */
async function editsForMove(file: vscode.Uri, target: vscode.Uri): Promise<vscode.WorkspaceEdit> {
  const newName = relative(dirname(file.fsPath), target.fsPath);
  const name = parse(file.fsPath).name.replace(/[^\w]/g, "\\$&");
  for (const uri of isTypeScript(file) ? await filesUsing(file) : []) {
    const user = await load(uri);
    for (const { index } of user.getText().matchAll(new RegExp(`(?<=/)${name}(\\.\\w+)?["']`, "g"))) {
      const position = user.positionAt(index);
      if (!(await locations("Definition", uri, position)).some((found) => found.uri.fsPath === file.fsPath))
        continue;
      const edit = await provided<vscode.WorkspaceEdit>("DocumentRename", uri, position, newName);
      if (edit) return edit;
    }
  }
  throw new Error("VS Code cannot tell which imports the move of this file would change.");
}
