"""Completion of `@file` and `/skill` in a prompt."""

import asyncio
import heapq
import re

from ..app.app import App
from ..core import ripgrep
from ..core.shape import Shape
from ..core.text import encodable, one_line

_MOST = 30


class CompleteParams(Shape):
    word: str
    """What has been typed of the mention, from its `@` or `/`."""


class Completion(Shape):
    text: str
    """Replaces the word."""
    detail: str = ""


async def complete(app: App, params: CompleteParams) -> list[Completion]:
    typed = params.word[1:].strip('"').lower()[:200]
    if params.word.startswith("/"):
        skills = {skill.name: skill for skill in await asyncio.to_thread(app.library.skills)}
        return [
            Completion(f"/{name}", one_line(skills[name].description)) for name in _best(typed, list(skills))
        ]
    if params.word.startswith("@"):
        files = await ripgrep.paths(app.places.root, ["--files", *ripgrep.ignore_options(app.places)])
        paths = await asyncio.to_thread(_best, typed, [encodable(file) for file in files])
        return [Completion(f'@"{path}"' if re.search(r"\s", path) else f"@{path}") for path in paths]
    return []


def _best(typed: str, names: list[str]) -> list[str]:
    """Those whose last part starts with it, then those that hold it, then those with its letters in order."""
    in_order = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in typed))

    def rank(name: str) -> tuple[bool, bool, int, str]:
        lower = name.lower()
        return not lower.rpartition("/")[2].startswith(typed), typed not in lower, len(name), name

    return heapq.nsmallest(_MOST, (name for name in names if in_order.match(name.lower())), key=rank)
