"""What the reviewer is shown of one kind of change: counts over its commits, and a few of them whole."""

import posixpath
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.symbols import definitions
from ...core.text import clip, fenced, one_line
from ...workspace.history.commits import PastChange
from ...workspace.history.examples import changed_definitions, diff_of, message_of
from ...workspace.history.kinds import ChangeKind, series_of
from ...workspace.index.sources import is_test, read_text

_COUNTED, _READ, _EXAMPLES = 60, 24, 4
_FILES_OF_AN_EXAMPLE = 6
_LISTED = 14


class Dossier(NamedTuple):
    text: str
    examples: list[PastChange]
    messages: str
    """Other people's words."""


def dossier(
    root: Path,
    kind: ChangeKind,
    earlier: Sequence[PastChange],
    files: set[str],
    characters: int,
    mask: Callable[[str], str],
) -> Dossier:
    """Describe a kind by its `earlier` commits alone. `characters` is the room for diffs."""
    counted, read = earlier[:_COUNTED], earlier[:_READ]
    messages = {change.commit: mask(message_of(root, change)) for change in read}
    paths = Counter(path for change in counted for path in change.paths if path in files)
    folders = Counter(p for change in counted for p in {series_of(p) for p in change.paths if paths[p] < 2})
    examples = sorted(read, key=_is_poor_example)[:_EXAMPLES]
    parts = [
        f"These commits went to: {', '.join(kind.places)}",
        _table(f"Files, by how many of {len(counted)} commits changed them", paths),
        _table("Folders where they changed or added a different file each time", folders),
        _table(
            f"Definitions that still exist, by how many of {len(read)} commits changed them",
            _symbols(root, read, files),
        ),
        "Subjects:\n" + fenced("\n".join(one_line(text.partition("\n")[0]) for text in messages.values())),
        *(
            f"Commit {each.commit[:10]}:\n"
            + fenced(f"{messages[each.commit]}\n{_diffs(root, each, characters // len(examples), mask)}")
            for each in examples
        ),
    ]
    return Dossier("\n\n".join(filter(None, parts)), examples, "\n".join(messages.values()))


def _is_poor_example(change: PastChange) -> tuple[bool, bool]:
    return not any(map(is_test, change.paths)), len(change.paths) > _FILES_OF_AN_EXAMPLE


def _table(title: str, counts: Counter[str]) -> str:
    rows = [f"{count:3} {name}" for name, count in counts.most_common(_LISTED) if count > 1]
    return "\n".join([f"{title}:", *rows]) if rows else ""


def _symbols(root: Path, changes: Sequence[PastChange], files: set[str]) -> Counter[str]:
    counts: Counter[tuple[str, str, str]] = Counter()
    for change in changes:
        found = changed_definitions(root, change, change.sources & files)
        counts.update(
            sorted({(path, each.container, each.name) for path, each in found if each.kind != "module"})
        )
    today = {
        (path, each.container, each.name)
        for path in {path for (path, _, _), count in counts.items() if count > 1}
        for each in definitions(path, read_text(root, path).encode(errors="replace"))
    }
    return Counter(
        {f"{'.'.join(filter(None, key[1:]))} in {key[0]}": n for key, n in counts.items() if key in today}
    )


def _diffs(root: Path, change: PastChange, characters: int, mask: Callable[[str], str]) -> str:
    paths = sorted(
        change.paths, key=lambda p: (p not in change.sources, not is_test(p), posixpath.basename(p))
    )
    shown = paths[:_FILES_OF_AN_EXAMPLE]
    diffs = (mask(diff_of(root, change, path)[:100_000].decode(errors="replace")) for path in shown)
    return "\n".join(
        f"--- {p}\n{clip(diff, characters // len(shown))}" for p, diff in zip(shown, diffs, strict=True)
    )
