"""Finds the rule files of a folder or of the user, and follows their imports within safe bounds."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from ...core.decoding import decode
from ...core.errors import NightdeskError
from ...core.places import config_file
from ...guard.secrets.files import is_secret_file
from .parsing import imports, matches, parse

_FILES = ("agents.md", "agents.override.md", "claude.md", "claude.local.md", ".cursorrules")
_IN_FOLDERS = {
    ".claude": ("CLAUDE.md", "rules/**/*.md"),
    ".cursor": ("rules/**/*.mdc", "rules/**/*.md"),
    ".github": ("copilot-instructions.md", "instructions/**/*.instructions.md"),
}
_MOST_BYTES, _MOST_FILES, _IMPORT_DEPTH = 200_000, 200, 5
_RULE_SUFFIXES = (".md", ".mdc", ".markdown", ".txt")


class RuleFile(NamedTuple):
    path: Path
    when: Literal["always", "on its files", "on request", "never"]
    text: str = ""
    """For a rule that is never loaded, the reason."""
    base: Path = Path()
    """What its globs start from."""
    globs: tuple[str, ...] = ()
    description: str = ""

    def covers(self, file: Path) -> bool:
        if not file.is_relative_to(self.base) or self.when not in ("always", "on its files"):
            return False
        name = file.relative_to(self.base).as_posix()
        return self.when == "always" or any(matches(glob, name) for glob in self.globs)


def rules_of_folder(folder: Path, top: Path) -> list[RuleFile]:
    """Neither a link nor an import in them can lead out of `top`."""
    found: list[Path] = []
    with suppress(OSError):
        names = {name.lower(): name for name in sorted(os.listdir(folder), reverse=True)}
        found = [folder / names[name] for name in _FILES if name in names]
        for name in _IN_FOLDERS.keys() & names.keys():
            found += _globbed(folder / names[name], _IN_FOLDERS[name])
    return [
        rule
        for file in sorted(found, key=lambda f: (f.parent != folder and str(f)) or "")
        for rule in _load(file, folder, top)
    ]


def rules_of_user(top: Path) -> list[RuleFile]:
    """Ours, and those that the user keeps for other tools."""
    home = Path.home()
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex")
    folders = (config_file().parent, codex, home / ".config/opencode", home / ".pi/agent")
    found = [*(folder / "AGENTS.md" for folder in folders), *_globbed(claude, _IN_FOLDERS[".claude"])]
    return [rule for file in found if os.path.lexists(file) for rule in _load(file, top, None)]


def _globbed(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return sorted(file for pattern in patterns for file in islice(folder.glob(pattern), _MOST_FILES))


def _load(file: Path, base: Path, top: Path | None) -> Iterator[RuleFile]:
    """The rule, then what it imports, which applies whenever the rule does."""
    try:
        # A link may lead to other rules in the checkout, but must not carry just any file into the prompt.
        if top and file.is_symlink() and file.resolve().suffix.lower() not in _RULE_SUFFIXES:
            raise NightdeskError("it is a link to a file that holds no rules")
        body, always, globs, description = parse(_read(file, top))
    except (NightdeskError, OSError, RuntimeError) as error:
        yield RuleFile(file, "never", str(error))
        return
    by_choice = always is False or file.suffix == ".mdc" or file.name.endswith(".instructions.md")
    rule = RuleFile(file, "on request" if by_choice else "always", body, base, tuple(globs), description)
    if always or {"**", "**/*", "*"} & {*globs}:
        rule = rule._replace(when="always")
    elif globs:
        rule = rule._replace(when="on its files")
    yield rule
    waiting, seen = [(rule, 1)] if rule.when != "on request" else [], {file.resolve()}
    for importer, depth in waiting:
        for name in imports(importer.text):
            target = Path(os.path.realpath(importer.path.parent / os.path.expanduser(name)))
            if target in seen or not os.path.isfile(
                target
            ):  # Most often it is a package's or a person's name.
                continue
            seen.add(target)
            try:
                if depth > _IMPORT_DEPTH or len(seen) > _MOST_FILES:
                    raise NightdeskError("there are too many imports")
                waiting.append((rule._replace(path=target, text=parse(_read(target, top)).body), depth + 1))
                yield waiting[-1][0]
            except (NightdeskError, OSError) as error:
                yield RuleFile(target, "never", str(error))


def _read(file: Path, top: Path | None) -> str:
    real = file.resolve()
    if is_secret_file(real) or real == config_file().resolve() or ".git" in real.parts:
        raise NightdeskError("it may hold secrets")
    if top and not real.is_relative_to(top):
        raise NightdeskError("it lies outside the checkout")
    if not real.is_file():
        raise NightdeskError("it is not a file")
    with real.open("rb") as stream:
        return decode(stream.read(_MOST_BYTES), "it").text
