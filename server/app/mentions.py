"""Attaches what a prompt mentions: files, line ranges, folders and skills. What is not attached is said."""

import asyncio
import os
import re
from pathlib import Path

from ..agent.tool import Call
from ..agent.tools.files import ReadArguments, read_file
from ..agent.tools.search import SearchArguments, search_tool
from ..core.errors import NightdeskError
from ..core.events import Notice
from ..core.text import one_line
from ..skills.library import Library
from ..skills.presentation import for_model
from ..workspace.files import Files

MOST_FILES, MOST_SKILLS = 20, 5
_ATTACHED_LINES = 400
_MOST_LOOKED_AT = 200
_CODE = re.compile(r"^```.*?^```|`[^`\n]*`", re.M | re.S)
_SKILL = re.compile(r"(?<!\S)/(\w[\w.:-]*\w|\w)(?![\w/])")
_FILE = re.compile(r'(?<![^\s(])@(?:"([^"\n]{1,300})"((?::|#L)[\dL-]+)?|(\S{1,300}))')
_RANGE = re.compile(r"(.+?)(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?")
_ARGUMENTS = re.compile(r"\$ARGUMENTS(?:\[(\d{1,3})\])?")


async def invoked_skills(library: Library, prompt: str, call: Call) -> dict[str, str]:
    """The text of each `/skill`, with the rest of the prompt in place of its `$ARGUMENTS`."""
    mentions = {match[1]: match for match in _SKILL.finditer(_without_code(prompt))}
    left_out: list[str] = []

    def load() -> dict[str, str]:
        texts: dict[str, str] = {}
        for name, match in list(mentions.items())[:_MOST_LOOKED_AT]:
            if not (skill := library.get(name)):
                if not os.path.lexists(match[0]):
                    left_out.append(f"There is no skill or command named {match[0]}.")
            elif len(texts) == MOST_SKILLS:
                left_out.append(f"{match[0]} is not loaded: a prompt takes {MOST_SKILLS} skills.")
            else:
                text = for_model(skill, call.output_limit, library.stale([skill]).get(skill.name, ""))
                texts[skill.name] = _with_arguments(text, prompt[match.end() :].strip()[: call.output_limit])
        return texts

    texts = await asyncio.to_thread(load) if mentions else {}
    _say(left_out, call)
    return texts


async def mentioned_files(files: Files, prompt: str, call: Call) -> dict[str, str]:
    """By path. They are read by the model's own tools, so buffers, secrets and limits are treated alike."""
    found = _FILE.findall(_without_code(prompt))
    names = list(dict.fromkeys(quoted + lines or bare.rstrip(".,;:!?)") for quoted, lines, bare in found))
    sections, left_out, room = dict[str, str](), [], 2 * call.output_limit
    for name in filter(None, names[:_MOST_LOOKED_AT]):
        path, first, last = await asyncio.to_thread(_parse, files.places.root, name)
        try:
            if len(sections) == MOST_FILES or room < 0:
                raise NightdeskError("The prompt has no room for more files.")
            if await asyncio.to_thread(os.path.isdir, files.bounds.resolve(path)):
                text = str(await search_tool(files).run(SearchArguments(path=path), call))
            else:
                limit = max(1, last - first + 1) if last else _ATTACHED_LINES
                text = await read_file(files, ReadArguments(path, first, limit), call)
        except (NightdeskError, OSError) as error:
            left_out.append(f"@{one_line(name)} is not attached. {error}")
        else:
            sections[path] = f"{sections.get(path, '')}\n[The user mentioned {name}]\n{text}".lstrip()
            room -= len(text)
    said = _say(left_out, call)
    return sections | {"": f"[{said}]"} if said else sections


def _without_code(prompt: str) -> str:
    """A decorator or a path in pasted code is no mention. Positions stay as they are."""
    return _CODE.sub(lambda match: " " * len(match[0]), prompt)


def _parse(root: Path, name: str) -> tuple[str, int, int]:
    """The path, and its first and last line or 0. A single line is shown with those around it."""
    if os.path.lexists(root / name) or not (match := _RANGE.fullmatch(name)):
        return name, 0, 0
    first = int(match[2])
    return (match[1], first, int(match[3])) if match[3] else (match[1], max(1, first - 20), first + 20)


def _with_arguments(text: str, given: str) -> str:
    words = given.split()
    return _ARGUMENTS.sub(lambda match: "".join(words[int(match[1]) :][:1]) if match[1] else given, text)


def _say(problems: list[str], call: Call) -> str:
    more = f" And {len(problems) - 5} more." if len(problems) > 5 else ""
    if said := " ".join(problems[:5]) + more:
        call.emit(Notice(message=said))
    return said
