"""The tools that write lessons: `skill_manage` and `memory`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ..agent.tool import Call, Tool
from ..core.errors import NightdeskError
from ..core.places import Places
from ..skills import memory
from ..skills.format import SKILL_FILE
from ..skills.layout import MEMORY_FILES
from ..skills.library import Library
from ..skills.store import Draft, Store, edits
from .lessons import Lesson, learn
from .notes import subfolder
from .repairs import Repairs
from .runs import Ran

SKILL_MANAGE = "skill_manage"
Reason = Annotated[str, Meta(description="What was learned, in a line")]
Quote = Annotated[
    str, Meta(description="Short exact quote: the user's words, a command that succeeded, or code read")
]


class Manage(Struct):
    action: Literal["create", "patch", "write_file", "remove_file", "archive"]
    name: Annotated[str, Meta(description="Like run-tests")]
    reason: Reason
    evidence: Quote
    description: Annotated[str, Meta(description="What it covers and when to use it")] = ""
    content: Annotated[str | None, Meta(description="Markdown body, no front matter; or the file")] = None
    old: str = ""
    new: str | None = None
    file: Annotated[str, Meta(description="Under references/, scripts/ or assets/")] = ""


class Remember(Struct):
    action: Literal["add", "replace", "remove"]
    target: Literal["workspace", "user"]
    reason: Reason
    evidence: Annotated[str, Meta(description="As in skill_manage; for user, only their words")]
    content: Annotated[str, Meta(description="One entry")] = ""
    old: Annotated[str, Meta(description="Words that pick an entry; one entry per line")] = ""


def learning_tools(
    library: Library,
    repairs: Repairs,
    runs: Callable[[], Awaitable[Sequence[Ran]]] | None = None,
    agent: str = "",
    mask: Callable[[str], str] = str,
) -> list[Tool[Any]]:
    """`runs` gives the latest run of each command in the workspace, newest first.

    `agent` names the other agent, if the session was its. `mask` hides the workspace's secrets.
    """

    async def save(lesson: Lesson, store: Store, call: Call) -> str:
        lesson.agent, lesson.mask = agent, mask
        return await learn(lesson, store, call, library.places, (await runs())[::-1] if runs else ())

    async def manage(given: Manage, call: Call) -> str:
        if given.action == "create":
            given.description = _naming_folder(given.description, library.places)
        store, folder = await asyncio.to_thread(_destination, library, given)
        lesson = Lesson(folder, given.reason, given.evidence, lambda draft: _edit(draft, folder, given))
        if given.action == "archive":
            lesson.broken = await repairs.evidence(given.name, None)
        elif given.action == "patch" and given.file.lower() in ("", SKILL_FILE.lower()):
            replaced = filter(None, (given.old, given.description and "description:"))
            lesson.broken = await repairs.evidence(given.name, [*replaced])
            lesson.broken += await repairs.evidence_from_runs(given.name, given.old, call.transcript)
        return await save(lesson, store, call)

    async def remember(given: Remember, call: Call) -> str:
        target, file = given.target, MEMORY_FILES[given.target]

        def edit(draft: Draft) -> None:
            text = draft.text(file) or ""
            try:
                draft.write(file, _changed(text, given, library.places))
            except memory.EntryError as error:
                entries = memory.shown_entries(text, target, library.screen) or "(none)"
                raise NightdeskError(f"{error} The entries now:\n{entries}") from error

        lesson = Lesson(file, given.reason, given.evidence, edit, typed_only=target == "user")
        if target == "workspace" and given.action != "add":  # Each line picks an entry.
            replaced = filter(str.strip, (given.old or given.content).splitlines())
            lesson.broken = await repairs.evidence(file, [*replaced])
            lesson.broken += await repairs.evidence_from_runs(file, given.old, call.transcript)
        return await save(lesson, await asyncio.to_thread(library.store_for, target), call)

    about_skills = (
        "Save a proven way of doing a kind of task, as a git commit. Prefer patching a skill to creating "
        "one. create takes description and content. patch replaces old, which must occur once, with new "
        "(in SKILL.md or file), or sets description."
    )
    about_memory = (
        "Keep a short lasting fact about this workspace or the user for every later session. Procedures go "
        "in skills. When full, add with old drops those entries to make room."
    )
    return [
        Tool(SKILL_MANAGE, about_skills, Manage, manage, "learn", "Learn", ("action", "name", "file")),
        Tool("memory", about_memory, Remember, remember, "learn", "Remember", ("action", "target")),
    ]


def _destination(library: Library, arguments: Manage) -> tuple[Store, str]:
    if arguments.action != "create":
        return library.locate(arguments.name)
    if (existing := library.get(arguments.name)) and existing.name.casefold() == arguments.name.casefold():
        library.locate(existing.name)
        raise edits.exists_already(existing.name)
    return library.store, arguments.name


def _edit(draft: Draft, name: str, arguments: Manage) -> None:
    match arguments.action:
        case "create":
            edits.create(draft, name, arguments.description, arguments.content or "")
        case "patch" if arguments.content or not (arguments.old or arguments.new or arguments.description):
            raise NightdeskError(
                "patch takes `old` and `new`, or `description`. It never replaces a whole file."
            )
        case "patch" if arguments.old and arguments.new is None:
            raise NightdeskError("Give `new` as well: an empty string deletes `old`.")
        case "patch":
            if arguments.old or arguments.new:
                edits.patch(draft, name, arguments.old, arguments.new or "", arguments.file)
            if arguments.description:
                edits.describe(draft, name, arguments.description)
        case "write_file" if arguments.content is None:
            raise NightdeskError("write_file takes the file's text as `content`.")
        case "write_file":
            edits.write_file(draft, name, arguments.file, arguments.content or "")
        case "remove_file":
            edits.remove_file(draft, name, arguments.file)
        case "archive":
            edits.archive(draft, name)


def _naming_folder(text: str, places: Places) -> str:
    """The folders of a checkout share what was learned, so "this folder" must say which."""
    if (folder := subfolder(places)) and text.strip() and f"{folder}/" not in text:
        return f"In `{folder}/`: {text.strip().removeprefix('- ')}"
    return text


def _changed(text: str, arguments: Remember, places: Places) -> str:
    content = arguments.content
    if arguments.target == "workspace":
        content = _naming_folder(content, places)
    if arguments.action == "add":
        return memory.add(text, arguments.target, content, drop=arguments.old)
    if arguments.action == "replace":
        return memory.replace(text, arguments.target, arguments.old, content)
    return memory.remove(text, arguments.old or arguments.content)
