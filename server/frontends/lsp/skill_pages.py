"""SKILL.md and MEMORY.md as a language: diagnostics, quick fixes, definitions, and each line's history."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lsprotocol import types

from ...app.app import App
from ...core.errors import NightdeskError
from ...core.lines import shown_lines
from ...guard.scanner import Guard
from ...skills import format
from ...skills.anchors import Catalog, Finding
from ...skills.anchors.mentions import mentions_in
from ...skills.store import Commit, Store, actions
from . import markup
from .buffers import OpenDocument

_SOURCE, _STALE = "nightdesk", "stale-reference"
_ERROR, _WARNING = types.DiagnosticSeverity.Error, types.DiagnosticSeverity.Warning


class SkillPages:
    def __init__(self, app: App, encoding: str) -> None:
        self._app, self._anchors, self.encoding = app, app.library.anchors, encoding
        self._guard = Guard(app.places.home)

    def stale(self, path: Path, catalog: Catalog) -> list[types.Diagnostic]:
        return [self._diagnostic(found) for found in catalog.broken if found.page.path == path]

    def examine(self, document: OpenDocument, catalog: Catalog) -> list[types.Diagnostic]:
        """Of the text as it is being typed. Blocks."""
        path, text = document.path, document.text
        is_skill = path.name.lower() == format.SKILL_FILE.lower()
        if not (is_skill or path.parent in self._app.library.roots.values()):
            return []
        lines = shown_lines(text)

        def at(number: int, severity: types.DiagnosticSeverity, code: str, message: str) -> types.Diagnostic:
            number = max(1, min(number, len(lines)))
            where = markup.span(number, lines[number - 1], 0, len(lines[number - 1]), self.encoding)
            return types.Diagnostic(
                range=where, message=message, severity=severity, code=code, source=_SOURCE
            )

        stale = self._findings(document, catalog, search=False)
        found = [self._diagnostic(found) for found in stale if found.status.problem]
        for finding in self._guard.file(path.name, text.encode(errors="replace")).findings:
            severity = _ERROR if finding.refuses else _WARNING
            found.append(at(finding.line, severity, finding.rule, finding.message))
        try:
            spec_violations = format.spec_violations(text, path.parent.name) if is_skill else []
            found += [at(number, _WARNING, "format", cause) for number, cause in spec_violations]
        except format.FormatError as error:
            found.append(at(error.line, _ERROR, "format", f"This skill cannot be loaded: {error.cause}"))
        return found

    def actions(
        self, document: OpenDocument, within: types.Range, catalog: Catalog
    ) -> list[types.CodeAction]:
        """Blocks."""
        actions: dict[str, types.CodeAction] = {}
        is_stored = document.path.is_relative_to(self._app.places.store)
        for found in self._findings(document, catalog):
            if not (found.status.problem and within.start.line <= found.mention.line - 1 <= within.end.line):
                continue
            reference, edit = found.anchor.reference, self._anchors.edit_for(found)
            target = {"skill": found.page.name, "reference": reference}
            if edit:
                line = found.page.line(edit.line)
                title = f"Change {line[edit.start : edit.end]} to {edit.text}"
                action = actions[title] = self._action(f"{title} and commit" if is_stored else title, found)
                action.is_preferred = True
                if is_stored:
                    action.command = _fix_command(action.title, target)
                else:  # The file is the user's own, so the editor changes it and they commit it.
                    where = markup.span(edit.line, line, edit.start, edit.end, self.encoding)
                    action.edit = types.WorkspaceEdit({document.uri: [types.TextEdit(where, edit.text)]})
            if is_stored:
                title = f"Keep {reference} as it is, and stop tracking it"
                actions[title] = self._action(title, found)
                actions[title].command = _fix_command(title, {**target, "keep": True})
        return sorted(actions.values(), key=lambda action: not action.is_preferred)

    def definition(
        self, document: OpenDocument, at: types.Position, catalog: Catalog
    ) -> list[types.Location]:
        """Blocks."""
        places = [
            place
            for found in self._findings(document, catalog)
            if (where := self._range(found)).start <= at <= where.end
            for place in self._anchors.locate(found)
        ]
        return [
            types.Location(path.as_uri(), markup.span(line, "", 0, 0, self.encoding))
            for path, line in dict.fromkeys(places)
            if not path.is_dir()
        ]

    async def history(self, document: OpenDocument, at: types.Position) -> types.Hover | None:
        stores = [store for store in self._app.library.stores() if document.path.is_relative_to(store.root)]
        if not (stores and (commit := await asyncio.to_thread(_blame, stores[0], document, at.line + 1))):
            return None
        source = commit.provenance
        quote = await asyncio.to_thread(stores[0].quotes.of, commit.id)
        by = ", ".join(filter(None, (source.origin, source.model, commit.date[:10])))
        conversation = ""
        with suppress(NightdeskError, OSError):  # The session may be deleted, or a teammate's.
            if source.session:
                place = await self._app.log.locate(source.session, source.evidence or None, quote)
                conversation = markup.link("Open the conversation", Path(place.path), place.line)
        return markup.hover(
            [
                f"`{commit.id[:8]}` {markup.plain(commit.subject)} ({markup.plain(by)})",
                source.reason and f"**Why:** {markup.plain(source.reason)}",
                quote and f"**Evidence:** {markup.plain(quote)}",
                conversation,
            ]
        )

    def _findings(self, document: OpenDocument, catalog: Catalog, *, search: bool = True) -> list[Finding]:
        """Placed where the mentions are in the buffer, which may differ from the file."""
        if not (page := catalog.pages.get(document.path)):
            return []
        if page.text != document.text:
            page = replace(page, text=document.text, mentions=mentions_in(document.text))
        return self._anchors.check([page], search=search)

    def _diagnostic(self, found: Finding) -> types.Diagnostic:
        return types.Diagnostic(
            range=self._range(found), message=found.message, severity=_WARNING, code=_STALE, source=_SOURCE
        )

    def _action(self, title: str, found: Finding) -> types.CodeAction:
        return types.CodeAction(title, types.CodeActionKind.QuickFix, [self._diagnostic(found)])

    def _range(self, found: Finding) -> types.Range:
        _, number, start, end, _ = found.mention
        return markup.span(number, found.page.line(number), start, end, self.encoding)


def _fix_command(title: str, argument: object) -> types.Command:
    return types.Command(title=title, command="nightdesk.skills.fix", arguments=[argument])


def _blame(store: Store, document: OpenDocument, line: int) -> Commit | None:
    if not (store.head() and "".join(shown_lines(document.text)[line - 1 : line]).strip()):
        return None
    options = ("--porcelain", "--no-textconv", "-w", f"-L{line},{line}", "--contents", "-")
    file, text = document.path.relative_to(store.root).as_posix(), document.text.encode(errors="replace")
    commit = store.repository.run("blame", *options, "--", file, stdin=text, check=False).partition(b" ")[0]
    return actions.find_commit(store, commit.decode()) if commit.strip(b"0") else None
