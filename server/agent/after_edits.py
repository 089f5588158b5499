"""What follows a run of edits: the user's formatter, and the errors that the editor now reports."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from ..core.errors import NightdeskError
from ..core.ports import Diagnostic, LanguageServices
from ..core.text import counted, one_line
from ..guard.secrets.files import is_secret_file
from ..workspace.commands import Commands
from ..workspace.files import Files
from .tool import Call, Note, Watcher

_ERRORS_SHOWN = 10
_FORMATTER_SECONDS = 30


class Formatter(Watcher):
    def __init__(self, files: Files, commands: Commands, command: Callable[[], str | None]) -> None:
        self._files, self._commands, self._command = files, commands, command

    async def after_edits(self, call: Call, changed: Sequence[str]) -> Note:
        if not (command := self._command()):
            return Note()
        template, lines = command if "{file}" in command else f"{command} {{file}}", []
        for name in changed:
            try:
                lines.append(await self._format(call, template, name))
            except (NightdeskError, OSError) as error:
                lines.append(f"[The user's formatter did not run on {name}. {error}]")
        return Note("\n".join(filter(None, lines)))

    async def _format(self, call: Call, template: str, name: str) -> str:
        documents, path = self._files.documents, self._files.places.root / name
        before = await documents.load(path)
        if before.unsaved or before.text is None:
            return ""
        # A formatter may load the workspace's own plugins, so in mode auto it is confined like any command.
        async with self._files.seen.following_command(call), self._files.watching_command(call):
            line = template.replace("{file}", shlex.quote(str(path)))
            done = await self._commands.run(line, timeout=_FORMATTER_SECONDS, sandboxed=call.mode == "auto")
        if done.status or done.timed_out:
            said = one_line(documents.masker.mask(done.output), 300)
            return f"[The user's formatter failed on {name}: {said}]"
        return (
            f"[The user's formatter changed {name}.]"
            if (await documents.load(path)).text != before.text
            else ""
        )


class NewErrors(Watcher):
    """Compares by file and message, since an edit moves the lines of the old errors."""

    def __init__(self, files: Files, services: LanguageServices) -> None:
        self._files, self._services = files, services
        self._known: Counter[tuple[str, str]] = Counter()
        self._last: Sequence[Diagnostic] = ()
        self._edited: list[Path] = []
        """By the reply under way."""
        self._late: tuple[str, int] | None = None
        """The turn whose next step hears what was not reported in time."""

    async def before_edits(self, call: Call, paths: Sequence[str]) -> None:
        if self._services.has_language_servers and not self._edited:
            late = self._late == (call.session_id, call.turn)
            earlier = _counts(await self._services.errors()) if late else Counter()
            self._last = await self._services.errors([self._files.places.root / path for path in paths])
            now = _counts(self._last)
            # What is there now is old, unless it came late from this turn's last edits.
            self._known = now - (earlier - self._known)

    async def after_edits(self, call: Call, changed: Sequence[str]) -> Note:
        self._edited += [self._files.places.root / name for name in changed]
        return Note()

    async def after_calls(self, call: Call, touched: Sequence[str]) -> Note:
        edited, self._edited, turn = self._edited, [], (call.session_id, call.turn)
        if not (self._services.has_language_servers and (edited or self._late == turn)):
            return Note()
        self._late = turn if edited else None
        found = await self._services.errors(edited, settle=bool(edited))
        old, self._known, lines = self._known, _counts(found), []
        # Where a message occurs more than once, the one that has not moved is the old one.
        found, self._last = sorted(found, key=lambda error: error not in self._last), list(found)
        for error in found:
            old[error.path, error.message] -= 1
            if (
                error.severity == "error"
                and old[error.path, error.message] < 0
                and not is_secret_file(error.path)
            ):
                name = self._files.bounds.name(Path(error.path))
                lines.append(f"{name}:{error.line}: {one_line(error.message, 300)}")
        if len(lines) > _ERRORS_SHOWN:
            lines[_ERRORS_SHOWN:] = [f"and {counted(len(lines) - _ERRORS_SHOWN, 'more error')}"]
        text = "\n".join(["The editor reports new errors:", *lines]) if lines else ""
        return Note(self._files.documents.masker.mask(text))


def _counts(errors: Sequence[Diagnostic]) -> Counter[tuple[str, str]]:
    return Counter((error.path, error.message) for error in errors)
