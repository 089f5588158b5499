"""A skill as the model reads it."""

from ..core.errors import NightdeskError
from ..core.text import encodable, one_line
from .format import MAX_FILE_BYTES, SKILL_FILE, Skill, text_of

_FILES_LISTED = 40


def for_model(skill: Skill, limit: int, warning: str = "") -> str:
    """Show a skill in about `limit` characters at most. A longer one says how to read on."""
    notes = [f"Skill {skill.name}: {skill.description}", *filter(None, [warning])]
    if skill.files:
        more = f" and {len(skill.files) - _FILES_LISTED} more" if len(skill.files) > _FILES_LISTED else ""
        names = ", ".join(one_line(name) for name in skill.files[:_FILES_LISTED])
        notes.append(f"Files, in {encodable(str(skill.path.parent))}: {names}{more}")
    head = "\n".join(notes)
    return f"{head}\n\n{_part(skill.body, SKILL_FILE, 1, limit)}"


def support_file(skill: Skill, file: str, limit: int) -> str:
    """Show one of a skill's files. `file` may end in `#2`, for the second part of a long one."""
    name, _, number = file.replace("\\", "/").removeprefix("./").rpartition("#")
    if not (number.isdecimal() and name and len(number) < 9):
        name, number = file.replace("\\", "/").removeprefix("./"), "1"
    if name.lower() == SKILL_FILE.lower():
        return _part(skill.body, SKILL_FILE, int(number), limit)
    path = (skill.path.parent / name).resolve() if name in skill.files else None
    if not (path and path.is_relative_to(skill.path.parent.resolve()) and path.is_file()):
        known = ", ".join(skill.files[:_FILES_LISTED]) or "none"
        raise NightdeskError(f"{skill.name} has no file {one_line(name)!r} of its own. Its files: {known}.")
    if path.stat().st_size > MAX_FILE_BYTES or b"\0" in (data := path.read_bytes()):
        raise NightdeskError(f"{path} is not text of at most 1 MB, so it is not shown.")
    text = text_of(data).replace("\r\n", "\n")
    return _part(text, name, int(number), limit) or "(The file is empty.)"


def _part(text: str, file: str, number: int, limit: int) -> str:
    size = limit * 4 // 5
    parts, start = [], 0
    while len(text) - start > size:
        end = text.rfind("\n", start + size // 2, start + size) + 1 or start + size
        parts.append(text[start:end])
        start = end
    parts.append(text[start:])
    if not 0 < number <= len(parts):
        raise NightdeskError(f"{file} has parts 1 to {len(parts)}.")
    more = f'\n[Part {number} of {len(parts)}. Read on with skill_view, file "{file}#{number + 1}".]'
    return parts[number - 1] + (more if number < len(parts) else "")
