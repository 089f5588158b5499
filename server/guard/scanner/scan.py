"""Scans a text or a skill's folder. Whatever goes wrong on the way blocks."""

import codecs
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from .report import GuardFinding, Report, Severity
from .statements import is_script

MAX_TEXT = 2 * 2**20
MAX_FOLDER = 50 * 2**20
MAX_FILES = 2000

log = logging.getLogger(__name__)
_PROGRAMS = (b"\x7fELF", b"MZ\x90", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_SKIPPED = (".git", "__pycache__", ".DS_Store")


def scan_text(text: str, *, path: str = "") -> Report:
    """Scans a text. `path` names the file in findings, and its suffix tells a script from prose."""
    if len(text) > MAX_TEXT:
        return Report.of([_structure("too-large", path, f"Holds over {MAX_TEXT >> 20} MB of text", "held")])
    try:
        from .examine import examine  # Building the rules is most of what the guard costs at start-up.

        return Report.of(examine(text, path))
    except Exception as error:
        log.exception("The guard failed on %s", path or "a text")
        return Report.of([_structure("scanner-error", path, f"The scan failed with {type(error).__name__}")])


def scan_folder(path: Path) -> Report:
    return Report.of(found for name, content in read_folder(path) for found in scan_file(name, content))


def read_folder(folder: Path) -> Iterator[tuple[str, bytes | GuardFinding]]:
    """Each file's relative name with its bytes, or with the reason why it is not read. Takes one file too."""
    pending, files, size = [("" if folder.is_dir() else folder.name, os.path.realpath(folder))], 0, 0
    while pending:
        name, path = pending.pop()
        try:
            if name and os.path.islink(path):
                # What a link inside the folder points to is read under its own name.
                target, top = Path(os.path.realpath(path)), folder.resolve()
                if not target.is_relative_to(top) or set(target.relative_to(top).parts) & set(_SKIPPED):
                    yield name, _structure("outside-link", name, "Links to something outside the skill")
                elif target.is_file():
                    pending.append((name, str(target)))
            elif os.path.isdir(path):
                children = sorted(set(os.listdir(path)).difference(_SKIPPED), reverse=True)
                pending += [(f"{name}/{child}".lstrip("/"), os.path.join(path, child)) for child in children]
            else:
                files, size = files + 1, size + os.path.getsize(path)
                if files > MAX_FILES or size > MAX_FOLDER:
                    limits = f"The skill holds over {MAX_FILES:,} files or {MAX_FOLDER >> 20} MB"
                    yield name, _structure("too-large", name, limits)
                    return
                if os.path.isfile(path):
                    yield name, Path(path).read_bytes()
                else:
                    yield name, _structure("special-file", name, "Is a pipe, socket or device")
        except OSError as error:
            yield name, _structure("unreadable", name, f"Cannot be read: {error.strerror}")


def scan_file(name: str, content: bytes | GuardFinding) -> list[GuardFinding]:
    if isinstance(content, GuardFinding):
        return [content]
    if content.startswith(_PROGRAMS):
        return [_structure("program", name, "Is a compiled program, which cannot be checked", "held")]
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return scan_text(content.decode("utf-16", "replace"), path=name).findings
    if _is_asset(name, content):
        return []
    return scan_text(content.decode("utf-8", "replace"), path=name).findings


def _is_asset(name: str, content: bytes) -> bool:
    """An image, font or archive. A stray byte does not get a script or a page out of the scan."""
    if is_script(name) or name.lower().endswith((".md", ".txt")) or content.startswith(b"#!"):
        return False
    head = content[:4096].decode("utf-8", "replace")
    return head.startswith("%PDF-") or head.count("\0") + head.count("\ufffd") > len(head) / 10


def _structure(rule: str, file: str, message: str, severity: Severity = "blocked") -> GuardFinding:
    return GuardFinding(
        rule=rule, category="structure", severity=severity, file=file, line=1, message=message
    )
