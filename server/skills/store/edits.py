"""The changes that can be made to a skill, as steps of a draft. `name` is its folder under `skills/`."""

import os
from contextlib import suppress

from ...core.errors import NightdeskError, Remedy
from ...core.places import Places
from .. import format
from ..format import SKILL_FILE
from ..layout import ARCHIVE, SKILLS, marker, name_of
from . import Draft, File


def create(draft: Draft, name: str, description: str, body: str) -> None:
    if format.has_front_matter(body):
        # Models often send the whole file. A body that only begins with a rule has no name, and stays whole.
        with suppress(format.FormatError):
            if (document := format.parse(body)).name:
                description, body = description or document.description, document.body
    text = format.render(name, description, body)
    if not body.strip():
        raise NightdeskError("Give the skill's instructions as `content`.")
    if _skill_file(draft, f"{SKILLS}/{name}"):
        raise exists_already(name)
    if any(_is_main(path.rpartition("/")[2]) for path in draft.paths(f"{SKILLS}/{name}")):
        raise NightdeskError(
            f"The folder {name} holds other skills, which this one would hide. Rename yours."
        )
    if _skill_file(draft, f"{ARCHIVE}/{name}"):
        raise NightdeskError(
            f"An archived skill is named {name}. The user can bring it back with `nightdesk skills restore "
            f"{name}`; for something else, choose another name.",
            remedy=Remedy(title="Restore It", command="skills.restore", argument={"name": name}),
        )
    draft.write(f"{SKILLS}/{name}/{SKILL_FILE}", text)
    set_marker(draft, name, "agent", draft.provenance.origin not in ("user", "hub"))
    set_marker(draft, name, "hub", False)
    set_marker(draft, name, "pinned", False)


def exists_already(name: str) -> NightdeskError:
    return NightdeskError(
        f"A skill named {name} exists. Read it with skill_view and patch it, or rename yours."
    )


def patch(draft: Draft, name: str, old: str, new: str, file: str = "") -> None:
    path = _main_file(draft, name) if _is_main(file) else _support_file(draft, name, file)
    if (text := draft.text(path)) is None:
        raise NightdeskError(f"{name} has no file {file}.")
    patched = format.patch(text, old, new)
    if _is_main(file):
        format.check_patched(text, patched)
    draft.write(path, patched)


def describe(draft: Draft, name: str, description: str) -> None:
    path = _main_file(draft, name)
    draft.write(path, format.with_description(draft.text(path) or "", name.rpartition("/")[2], description))


def write_file(draft: Draft, name: str, file: str, content: str) -> None:
    draft.write(_support_file(draft, name, file), content)


def remove_file(draft: Draft, name: str, file: str) -> None:
    if not draft.file(path := _support_file(draft, name, file)):
        raise NightdeskError(f"{name} has no file {file}.")
    draft.put(path, None)


def archive(draft: Draft, name: str) -> None:
    _main_file(draft, name)
    draft.move(f"{SKILLS}/{name}", f"{ARCHIVE}/{name}")


def unarchive(draft: Draft, name: str) -> None:
    if not _skill_file(draft, f"{ARCHIVE}/{name}"):
        raise NightdeskError(f"No archived skill is named {name}.")
    if _skill_file(draft, f"{SKILLS}/{name}"):
        raise NightdeskError(
            f"A skill named {name} is in use. Rename its folder, then restore the archived one."
        )
    draft.move(f"{ARCHIVE}/{name}", f"{SKILLS}/{name}")


def set_marker(draft: Draft, name: str, kind: str, present: bool) -> None:
    if not present:
        draft.put(marker(name, kind), None)
    elif not draft.file(marker(name, kind)):
        draft.write(marker(name, kind), f"{name}: {kind}\n")


def note_folder(draft: Draft, places: Places) -> None:
    """Record, for each skill that an agent creates, which folder of the checkout it was working in."""
    folder = places.root.relative_to(places.checkout or places.root).as_posix()
    for path, (before, _) in list(draft.changes.items()):
        if (
            path == marker(name := name_of(path), "agent")
            and not before
            and draft.provenance.origin != "user"
        ):
            draft.put(marker(name, "folder"), None if folder == "." else File(os.fsencode(f"{folder}\n")))


def _skill_file(draft: Draft, folder: str) -> str:
    return next((p for p in draft.paths(folder) if p.lower() == f"{folder}/{SKILL_FILE}".lower()), "")


def _main_file(draft: Draft, name: str) -> str:
    if path := _skill_file(draft, f"{SKILLS}/{name}"):
        return path
    raise NightdeskError(f"The store has no skill named {name}.")


def _is_main(file: str) -> bool:
    return file.removeprefix("./").lower() in ("", SKILL_FILE.lower())


def _support_file(draft: Draft, name: str, file: str) -> str:
    _main_file(draft, name)
    file = file.replace("\\", "/").removeprefix("./")
    if _is_main(last := file.rpartition("/")[2]) or last.lower().startswith(".git"):
        raise NightdeskError(
            f"Give `file` as a support file, such as references/api.md. {SKILL_FILE} is changed with patch."
        )
    return f"{SKILLS}/{name}/{file}"
