"""Reads a rule file's front matter and imports. It takes no YAML parser, since Cursor's is no YAML."""

import re
from typing import NamedTuple

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.S)
_FIELD = re.compile(r"^([\w-]+)[ \t]*:(.*(?:\n(?:[ \t-].*)?)*)", re.M)
_CODE = re.compile(r"^[ \t]*(`{3,}|~{3,}).*?^[ \t]*\1|`[^`\n]*`|<!--.*?-->", re.M | re.S)
_IMPORT = re.compile(r"(?<![^\s(*_])@((?:[\w~./-]|\\ )(?:[^\s\\]|\\ ){0,300})")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^\s,|'\"\[\]{}])(?:\{[^{}]*\}|\[[^\]]*\]|[^\s,|'\"\[\]{}])*")
_GLOB_PIECE = re.compile(r"\*\*/|\*\*|[*?]|\{[^{}]*\}|\[\w+\]|.", re.S)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class ParsedRule(NamedTuple):
    body: str
    always: bool | None
    """None where the file does not say."""
    globs: list[str]
    description: str


def parse(text: str) -> ParsedRule:
    text = re.sub(r"\r\n?", "\n", text)
    header = _FRONT_MATTER.match(text)
    fields = {name.lower(): value for name, value in _FIELD.findall(header[1] or "")} if header else {}
    if not (header and fields):
        return ParsedRule(text.strip(), None, [], "")
    plain = {name: re.sub(r"\s#.*", "", value).strip() for name, value in fields.items()}
    listed = " ".join(plain.get(name, "") for name in ("globs", "applyto", "paths"))
    always = plain["alwaysapply"].strip("'\"").lower() == "true" if "alwaysapply" in plain else None
    globs = [glob for glob in _GLOB.findall(listed) if glob not in ("-", "null")]
    description = " ".join(fields.get("description", "").split()).lstrip(">|- ").strip("'\"")
    return ParsedRule(text[header.end() :].strip(), always, globs, description)


def imports(body: str) -> list[str]:
    """What `@path` names, outside code and comments."""
    found = _IMPORT.findall(_CODE.sub(" ", body))
    return [*dict.fromkeys(name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:!?)*_") for name in found)]


def matches(glob: str, path: str) -> bool:
    """As in .gitignore, a glob with no folder in it applies at any depth, and a folder covers its files."""
    glob = glob.removeprefix("./").rstrip("/")
    anywhere = "" if "/" in glob else "(?:.*/)?"
    return bool(re.fullmatch(f"{anywhere}{_pattern(glob.lstrip('/'))}(?:/.*)?", path))


def _pattern(glob: str) -> str:
    def piece(match: re.Match[str]) -> str:
        if len(match[0]) > 1 and match[0].startswith("{"):
            return f"(?:{'|'.join(_pattern(option.strip()) for option in match[0][1:-1].split(','))})"
        if len(match[0]) > 1 and match[0].startswith("["):  # `*.[ch]`, but also a route such as `app/[id]`.
            return f"(?:{match[0]}|{re.escape(match[0])})"
        return _WILDCARDS.get(match[0]) or re.escape(match[0])

    # Past a few wildcards, matching could take exponential time.
    return _GLOB_PIECE.sub(piece, glob) if glob.count("*") <= 8 else re.escape(glob)
