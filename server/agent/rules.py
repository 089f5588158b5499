"""Gives the model the user's rule files: some with the system prompt, others when their files are touched."""

import asyncio
import os
import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ..context.compaction.cutting import fair_cap
from ..core.events import Briefed, Notice, Sink
from ..core.messages import Message
from ..core.places import Places
from ..core.shell_syntax import parse
from ..core.text import encodable, one_line
from ..guard import secrets
from ..models.history import safe_input
from ..workspace.rules.discovery import RuleFile, rules_of_folder, rules_of_user
from .tool import Call, Note, Watcher

MOST_CHARACTERS = 32_000
_SHORTEST_REPEAT = 60
_MOST_OFFERED = 60
_DEPENDENCIES = ("node_modules", "site-packages", "vendor")
"""Packages ship rule files too, and those are not the user's."""


class RuleText(NamedTuple):
    text: str
    loaded: list[str]
    later: list[str]
    """Those that come with their files, or on request."""
    problems: list[str]
    """What was cut or refused."""

    def announce(self, emit: Sink) -> None:
        if self.loaded:
            summary = f"Rules: {one_line(', '.join(self.loaded), 200)}"
            emit(Briefed(summary=summary, text=self.text, skills=[], excerpts=[]))
        if self.problems:
            emit(Notice(message=one_line(" ".join(self.problems), 1_000)))


class Rules(Watcher):
    def __init__(self, places: Places, mask: Callable[[str], str] = secrets.mask) -> None:
        self._root, self._top, self._mask = places.root, places.checkout or places.root, mask
        self._turn: tuple[str, int] | None = None
        self._found: dict[Path | None, list[RuleFile]] = {}
        """By folder, for one turn. None is for those that a session starts with."""

    def for_prompt(self, window: int | None = None) -> RuleText:
        """The user's rules, and those of each folder from the top of the checkout down. Blocks."""
        rules = self._at_start()
        at_once = [rule for rule in rules if rule.when in ("always", "never")]
        written = self._write(at_once, window or 2 * MOST_CHARACTERS, "")
        offered = [
            f"- {self._name(rule)}: {one_line(rule.description, 200)}"
            for rule in rules
            if rule.when == "on request" and rule.description
        ]
        if offered[_MOST_OFFERED:]:
            del offered[_MOST_OFFERED:]
            written.problems.append(f"Only the first {_MOST_OFFERED} rules that apply on request are listed.")
        listing = "\n".join(["# Further rules: read one when it applies", *offered]) if offered else ""
        later = [f"{self._name(rule)} ({rule.when})" for rule in rules if rule.when.startswith("on ")]
        return written._replace(text="\n\n".join(filter(None, [written.text, listing])), later=later)

    async def after_calls(self, call: Call, touched: Sequence[str]) -> Note:
        """The rules that cover these files, unless the model has them."""
        if self._turn != (turn := (call.session_id, call.turn)):
            self._turn, self._found = turn, {}
        found, due = self._found, dict[Path, RuleFile]()
        if words := _words_of_commands(call.transcript.messages):
            touched = [*touched, *await asyncio.to_thread(self._files_among, words)]
        for file in (Path(_normal(self._root, path)) for path in dict.fromkeys(touched)):
            inside = (folder for folder in reversed(file.parents) if self._root in folder.parents)
            nested = list(takewhile(lambda folder: folder.name not in _DEPENDENCIES, inside))
            if missing := [folder for folder in (None, *nested) if folder not in found]:
                found |= await asyncio.to_thread(self._discover, missing)
            due |= {r.path: r for r in found[None] if r.when == "on its files" and r.covers(file)}
            due |= {
                r.path: r for folder in nested for r in found[folder] if r.covers(file) or r.when == "never"
            }
        told = call.transcript.facts if due else {}
        if not (new := [rule for rule in due.values() if f"rule {self._name(rule)}" not in told]):
            return Note()
        written = self._write(new, call.role.model.window // 2, call.transcript.system)
        written.announce(call.emit)
        return Note(written.text, {f"rule {self._name(rule)}": "" for rule in new})

    def _files_among(self, words: Sequence[str]) -> list[str]:
        return [word for word in words if os.path.isfile(self._root / word)]

    def _discover(self, folders: Sequence[Path | None]) -> dict[Path | None, list[RuleFile]]:
        return {
            folder: rules_of_folder(folder, self._top) if folder else self._at_start() for folder in folders
        }

    def _at_start(self) -> list[RuleFile]:
        folders = [
            folder
            for folder in (*reversed(self._root.parents), self._root)
            if folder.is_relative_to(self._top)
        ]
        return [
            *rules_of_user(self._top),
            *(r for folder in folders for r in rules_of_folder(folder, self._top)),
        ]

    def _write(self, rules: Sequence[RuleFile], window: int, known: str) -> RuleText:
        problems = [
            f"{self._name(rule)} is not loaded: {rule.text.rstrip('.')}."
            for rule in rules
            if rule.when == "never"
        ]
        texts: dict[str, str] = {}
        scopes = {self._name(rule): _scope(rule) for rule in rules}
        for rule in rules:
            if rule.when != "never" and (text := _without_repeats(self._mask(rule.text), known)):
                texts[self._name(rule)] = text
                known += f"\n\n{text}\n\n"
        share = fair_cap([*map(len, texts.values())], min(window // 2, MOST_CHARACTERS))
        sections = []
        for name, text in texts.items():
            rest = f"\n[Cut here. Read {name} for the rest.]" if len(text) > share else ""
            sections.append(f"# Instructions from {name}{scopes[name]}\n{text[:share].rstrip()}{rest}")
            problems += [f"Only the first {share:,} characters of {name} are loaded."] * bool(rest)
        return RuleText(encodable("\n\n".join(sections)), list(texts), [], problems)

    def _name(self, rule: RuleFile) -> str:
        inside = rule.path.is_relative_to(self._root)
        return encodable((rule.path.relative_to(self._root) if inside else rule.path).as_posix())


def _words_of_commands(messages: Sequence[Message]) -> list[str]:
    """Those of the last reply, since models also read and edit files with `cat` and `sed`."""
    calls = next((message.calls for message in reversed(messages) if message.role != "tool"), ())
    lines = (safe_input(call).get("command") for call in calls if call.name == "shell")
    scripts = filter(None, (parse(line) for line in lines if isinstance(line, str)))
    return [word.text for script in scripts for command in script.commands for word in command.words[1:]]


def _scope(rule: RuleFile) -> str:
    """The front matter is not sent, and without its globs "use tabs" would seem to hold for every file."""
    return f", for {one_line(', '.join(rule.globs), 300)}" if rule.when == "on its files" else ""


def _normal(root: Path, path: str) -> str:
    return os.path.normpath(os.path.join(root, path))


def _without_repeats(text: str, known: str) -> str:
    """People keep one text in several tools' files. Code blocks stay whole, and so do short lines."""
    blocks = re.findall(r"(?ms)^```.*?^```[^\n]*|[^\n]+(?:\n(?!```)[^\n]+)*", text)
    repeated = [block for block in blocks if f"{block}\n" in f"{known}\n" and (f"\n{block}") in known]
    if len(repeated) == len(blocks):
        return ""
    long = {block for block in repeated if len(block) >= _SHORTEST_REPEAT and not block.startswith("```")}
    return "\n\n".join(block for block in blocks if block not in long) if long else text
