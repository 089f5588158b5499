"""SKILL.md in the Agent Skills format: read leniently, written strictly, patched in place."""

import json
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from ..core.decoding import NotTextError, decode
from ..core.errors import NightdeskError
from ..core.text import encodable, newline_of, one_line

Scope = Literal["workspace", "user", "found", "bundled"]
Owner = Literal["agent", "user", "hub"]

SKILL_FILE = "SKILL.md"
MAX_FILE_BYTES = 1_000_000
MAX_DESCRIPTION = 1_024
_MAX_FRONT_MATTER = 20_000
_SPECIFIED = {"name", "description", "license", "allowed-tools", "metadata", "compatibility"}
_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_OPENING = re.compile(r"\ufeff?\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.M)
_SIMPLE_FIELD = re.compile(r"^([\w-]+): +(\w[^#\n]*)$", re.M)
_PLAIN_FIELD = re.compile(r"^([\w-]+):[ \t]*([^\s|>].*(?:\n[ \t]+\S.*)*)", re.M)
_DELIMITED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\[[^\]]*\]?|\{[^}]*\}?""", re.S)
_DESCRIPTION = re.compile(r"^description[ \t]*:[^\r\n]*(?:(?:\r?\n)+[ \t]+[^\r\n]*)*", re.M | re.I)


class Skill(Struct, frozen=True, kw_only=True):
    name: str
    """That of its folder."""
    description: str
    body: str
    path: Path
    """Of its SKILL.md."""
    scope: Scope = "workspace"
    owner: Owner = "user"
    pinned: bool = False
    declared_name: str = ""
    metadata: dict[str, str] = {}
    body_line: int = 1
    """The line of the file on which `body` begins."""
    files: tuple[str, ...] = ()
    """Support files, relative to its folder."""
    verdict: str = "safe"
    user_only: bool = False
    """Only the user may call it up, so it is never offered to the model."""


class ParsedSkill(NamedTuple):
    name: str
    description: str
    body: str
    body_line: int
    metadata: dict[str, str]
    user_only: bool = False


class FormatError(NightdeskError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{SKILL_FILE}, line {line}: {cause}")
        self.line, self.cause = line, cause


def parse(text: str) -> ParsedSkill:
    """Read a SKILL.md, or raise `FormatError`. With no description, the first line of prose stands in."""
    if "\0" in text:
        raise FormatError(1, "it is not text.")
    text = re.sub(r"\r\n?", "\n", encodable(text).removeprefix("\ufeff"))
    start, end, after = _front_matter(text)
    fields = _fields(text[start:end], text.count("\n", 0, start) + 1) if after else {}
    body = text[after:].lstrip("\n")
    description = " ".join(_text(fields.get("description")).split()) or _first_prose(body)
    if not description:
        raise FormatError(1, "it has neither a description nor any text.")
    metadata = fields.get("metadata")
    return ParsedSkill(
        _text(fields.get("name")).strip(),
        description,
        body.rstrip(),
        text.count("\n", 0, len(text) - len(body)) + 1,
        {k: v for k, v in metadata.items() if isinstance(v, str)} if isinstance(metadata, dict) else {},
        _text(fields.get("disable-model-invocation")).strip().lower() in ("true", "yes", "on", "1"),
    )


def spec_violations(text: str, folder: str) -> list[tuple[int, str]]:
    """The lines at which a skill that we can read would fail a stricter tool. Raises `FormatError`."""
    document = parse(text)
    start, end, after = _front_matter(text)
    if not after:
        return [(1, "A skill begins with front matter that gives its name and description.")]

    def line_of(key: str) -> int:
        field = re.compile(rf"^{key}[ \t]*:", re.M | re.I).search(text, start, end)
        return text.count("\n", 0, field.start()) + 1 if field else 1

    found = []
    if len(document.name) > 64 or not _NAME.fullmatch(document.name):
        found.append((line_of("name"), "Give a name of up to 64 lower-case letters, digits and hyphens."))
    elif document.name != folder:
        found.append((line_of("name"), f"The name must be that of its folder, {one_line(folder)}."))
    if not _text(_fields(text[start:end], 1).get("description")).strip():
        found.append((line_of("description"), "Give a description that says when to use the skill."))
    elif len(document.description) > MAX_DESCRIPTION:
        found.append((line_of("description"), f"The description is over {MAX_DESCRIPTION:,} characters."))
    return found


def render(name: str, description: str, body: str) -> str:
    if len(name) > 64 or not _NAME.fullmatch(name):
        raise NightdeskError(
            f"{one_line(name)!r} cannot name a skill. Use up to 64 lower-case letters, digits and single "
            "hyphens, as in run-tests."
        )
    return f"---\nname: {_scalar(name)}\n{_description_field(description)}\n---\n\n{body.strip()}\n"


def with_description(text: str, name: str, description: str) -> str:
    start, end, after = _front_matter(text)
    field, newline = _description_field(description), newline_of(text)
    if not after:
        bom = "\ufeff" if text.startswith("\ufeff") else ""
        lines = ("---", f"name: {_scalar(name)}", field, "---", "", text.removeprefix(bom))
        return bom + newline.join(lines)
    if old := _DESCRIPTION.search(text, start, end):
        return text[: old.start()] + field + text[old.end() :]
    return text[:end] + field + newline + text[end:]


def patch(text: str, old: str, new: str) -> str:
    """Replace the one occurrence of `old`, whatever its line endings. The body is searched first."""
    if not old.strip():
        raise NightdeskError("Give the text to replace as `old`. To add text, replace a line next to it.")
    pattern = re.compile(r"\r?\n".join(map(re.escape, re.split(r"\r?\n", old))))
    found = list(pattern.finditer(text, _front_matter(text)[2])) or list(pattern.finditer(text))
    if len(found) > 1:
        raise NightdeskError(f"`old` occurs {len(found)} times. Include more of the text around it.")
    if not found:
        near = get_close_matches(old.strip().splitlines()[0][:300], text.splitlines(), 1, 0.5)
        hint = f"The nearest line is: {one_line(near[0], 300)}" if near else "Read it with skill_view."
        raise NightdeskError(f"`old` does not occur in the file. {hint}")
    return text[: found[0].start()] + newline_of(text).join(re.split(r"\r?\n", new)) + text[found[0].end() :]


def check_patched(before: str, after: str) -> None:
    """Refuse a patch that renames the skill, or takes its front matter outside the specification."""
    if before[: _front_matter(before)[2]] == after[: _front_matter(after)[2]]:
        return
    old, new = parse(before), parse(after)
    start, end, body = _front_matter(after)
    if old.description != new.description:
        _description_field(new.description)
    import yaml

    try:
        keys = set(yaml.load(after[start:end], yaml.BaseLoader) or ())
    except yaml.YAMLError:
        keys = set()
    known = _SPECIFIED | set(_fields(before[slice(*_front_matter(before)[:2])], 1))
    if (
        not body
        or old.name != new.name
        or "description" not in keys
        or keys - known
        or "---" in after[start:end]
    ):
        raise NightdeskError(
            "That patch would break the front matter or rename the skill. To change the description, "
            "give `description`."
        )


def text_of(data: bytes) -> str:
    """Read a file of a store in its own encoding. Bytes that fit none survive as lone surrogates."""
    try:
        return decode(data).text
    except NotTextError:
        return data.decode(errors="surrogateescape")


def has_front_matter(text: str) -> bool:
    return _OPENING.match(text) is not None


def _front_matter(text: str) -> tuple[int, int, int]:
    """Where its fields start and end and where the body starts; zeros if there is none."""
    if not (opening := _OPENING.match(text)):
        return 0, 0, 0
    if not (closing := _CLOSING.search(text, opening.end())):
        raise FormatError(text.count("\n", 0, opening.end()), "the front matter is never closed with ---.")
    return opening.end(), closing.start(), closing.end()


def _fields(source: str, first_line: int) -> dict[str, Any]:
    if len(source) > _MAX_FRONT_MATTER or source.count("[") + source.count("{") > 500:
        raise FormatError(
            first_line, "the front matter is too large: over 20,000 characters or 500 brackets."
        )
    source = source.replace("\xa0", " ")  # As pasted from a web page.
    # Most files are this simple, and importing yaml would delay the first request.
    if len(simple := _SIMPLE_FIELD.findall(source)) == source.count("\n"):
        return {key.lower(): value for key, value in simple}
    import yaml

    # The base loader makes every value a string, so `name: 007` and `description: no` stay as typed.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        try:
            fields = yaml.load(_DESCRIPTION.sub(_keep_hashes, source), loader)
        except yaml.YAMLError:
            fields = yaml.load(_PLAIN_FIELD.sub(_quote_prose, source.expandtabs(2)), loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or one_line(str(error))
        raise FormatError(first_line + (mark.line if mark else 0), f"not valid YAML ({cause}).") from error
    if fields and not isinstance(fields, dict):
        raise FormatError(first_line, "the front matter must be lines of `key: value`.")
    return {key.lower(): value for key, value in (fields or {}).items()}


def _quote_prose(field: re.Match[str]) -> str:
    """People write `description: Use when: …`, which is plain to read but is not YAML."""
    key, value = field[1], field[2].rstrip()
    if _DELIMITED.fullmatch(value):
        return f"{key}: {value}"
    escaped = value.replace("'", "''")
    return f"{key}: '{escaped}'"


def _keep_hashes(field: re.Match[str]) -> str:
    """To YAML, `Fix bug #12` ends at "bug"."""
    return _PLAIN_FIELD.sub(_quote_prose, field[0]) if re.search(r" #\S", field[0]) else field[0]


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(item for item in value[:100] if isinstance(item, str))
    return value if isinstance(value, str) else ""


def _first_prose(body: str) -> str:
    lines = [line.strip() for line in body[:5_000].splitlines() if line.strip()]
    prose = next(
        (line for line in lines if not line.startswith(("#", "```", "<"))), lines[0] if lines else ""
    )
    return one_line(prose.lstrip("# "), 300)


def _description_field(description: str) -> str:
    line = " ".join(description.split())
    if not 0 < len(line) <= MAX_DESCRIPTION:
        raise NightdeskError(f"Give a description of up to {MAX_DESCRIPTION:,} characters: when to use it.")
    return f"description: {_scalar(line)}"


def _scalar(text: str) -> str:
    typed = text.lower() in ("y", "n", "yes", "no", "on", "off", "true", "false", "null")
    if text[0].isalpha() and text.isprintable() and not typed and not re.search(r": |:$| #|---", text):
        return text
    # The reference validator ends the front matter at any ---, even inside a value.
    quoted = json.dumps(text, ensure_ascii=False).replace("---", r"--\x2d")
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
