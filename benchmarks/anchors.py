"""Stale references: accuracy between real releases, and speed in a large workspace.

    python -m benchmarks.anchors [RELEASES]

RELEASES holds unpacked pairs such as werkzeug-2.0.3 and werkzeug-3.0.3 (`pip install --no-deps --target`) or
rxjs-6.6.7 and rxjs-7.8.1 (`npm pack`), and one typescript-*. Python's `ast` and the TypeScript compiler, run
by `node`, say what is true. Without RELEASES, only speed is measured.
"""

import asyncio
import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median
from unittest.mock import patch

from lsprotocol import types

from server.core.places import Places
from server.skills.library import Library
from server.skills.store import Provenance, edits
from tools.drivers.commands import git
from tools.drivers.lsp_client import editor_on

from .anchors_truth import definitions_in

_LINES_PER_SKILL = 40
_MODULE = """\
def compute_{n}(rows):
    return sum(row.weight * {n} for row in rows if row.active)


class Ledger{n}:
    def total(self):
        return compute_{n}(self.rows)
"""


def measure(releases=None, files=30_000, skills=500):
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.dict(os.environ, HOME=scratch, NIGHTDESK_HOME=f"{scratch}/home"),
    ):
        figures = {"accuracy": accuracy(releases, Path(scratch))} if releases else {}
        return figures | ({"speed": asyncio.run(speed(Path(scratch, "big"), files, skills))} if files else {})


def accuracy(releases, scratch):
    pairs = {}
    for folder in filter(Path.is_dir, releases.iterdir()):
        pairs.setdefault(folder.name.rpartition("-")[0], []).append(folder)
    (compiler,) = pairs.pop("typescript")
    return {
        f"{old.name} to {new.name}": _between(old, new, compiler, scratch / name)
        for name, folders in sorted(pairs.items())
        for old, new in [sorted(folders, key=lambda folder: [*map(int, re.findall(r"\d+", folder.name))])]
    }


def _between(old, new, compiler, root):
    """Every file, top-level name and method of the old release is mentioned, each on a line of its own."""
    before = _check_out(old, root, compiler)
    lines = [("path", path) for path in before["files"]]
    lines += [("name", name) for name in sorted({name for _, name in before["top"]}) if len(name) > 1]
    lines += [("placed", name, path) for path, name in before["top"] if len(name) > 1]
    lines += [("method", method) for method in before["methods"]]
    texts = ["Mind " + " in ".join(f"`{part}`" for part in line[1:]) + "." for line in lines]
    _learn(root, ["\n".join(texts[n : n + _LINES_PER_SKILL]) for n in range(0, len(texts), _LINES_PER_SKILL)])
    after = _check_out(new, root, compiler)

    library = Library(Places(root))
    broken = library.anchors.audit(library.skills())
    flagged = {found.page.line(found.mention.line) for found in broken}
    placed, names, members = {*map(tuple, after["top"])}, set(after["names"]), set(after["members"])
    bound = {name for path, name in before["top"] if [path, name] in after["imported"]}
    counts, wrong = Counter(), []
    for (form, name, *path), text in zip(lines, texts, strict=True):
        is_valid = {
            "path": name in after["files"],
            "name": name in names or name in bound,
            "placed": (*path, name) in placed,
            "method": name in members,
        }[form]
        truth = "valid" if is_valid else "vanished"
        counts.update([truth, *([f"{truth}_flagged"] if text in flagged else [])])
        wrong += [f"{truth}: {text}"] if is_valid == (text in flagged) else []
    return {
        **counts,
        "vanished_flagged_percent": round(100 * counts["vanished_flagged"] / counts["vanished"], 1),
        "valid_flagged_percent": round(100 * counts["valid_flagged"] / counts["valid"], 2),
        "wrong": wrong,
    }


def _check_out(release, root, compiler):
    """Only the source: an npm package also holds what was built from it."""
    shutil.rmtree(root / "src", ignore_errors=True)
    source = release / "src" if (release / "src").is_dir() else release
    shutil.copytree(source, root / "src", ignore=shutil.ignore_patterns("*.dist-info", "*.js", "bin"))
    git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A", "src")
    git(root, "commit", "-qm", release.name)
    return definitions_in(root, compiler)


def _learn(root, bodies):
    def edit(draft):
        for number, body in enumerate(bodies):
            edits.create(draft, f"lesson-{number}", f"Use for topic {number}.", body)

    Library(Places(root)).store.change(Provenance("review", "a benchmark"), edit)


async def speed(root, files, skills):
    for n in range(files):
        (root / f"p{n // 100}").mkdir(parents=True, exist_ok=True)
        (root / f"p{n // 100}/m{n}.py").write_text(_MODULE.format(n=n))
    git(root, "init", "-q", "-b", "main")
    figures = {"start_without_skills_ms": await _start(root)}
    step = files // skills
    about = "Call `compute_{0}()` in `p{1}/m{0}.py`.\nThen `Ledger{2}.total`, never `os.path.join`."
    _learn(root, [about.format(n, n // 100, n + 1) for n in range(0, step * skills, step)])
    figures["start_with_skills_ms"] = await _start(root)

    async with editor_on(root) as editor:
        editor.open("p0/m0.py")
        document = types.TextDocumentIdentifier(editor.uri("p0/m0.py"))

        async def hover(line, expected):
            params = types.HoverParams(document, types.Position(line, 6))
            assert bool(await editor.client.text_document_hover_async(params)) == expected

        async def save(n, text, count):
            name, page = f"p{n // 100}/m{n}.py", f".nightdesk/skills/lesson-{n // step}/SKILL.md"
            editor.open(name, text)
            editor.save(name)
            while len(editor.client.diagnostics.get(editor.uri(page), ())) != count:
                await editor.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)

        figures["first_hover_ms"] = await _ms(hover(0, True))
        figures["first_check_ms"] = await _ms(save(step, "", 1))
        await asyncio.sleep(2)
        figures["hover_ms"] = median([await _ms(hover(0, True)) for _ in range(50)])
        figures["empty_hover_ms"] = median([await _ms(hover(1, False)) for _ in range(50)])
        for first, (kind, text) in enumerate(
            {"rename": _MODULE.replace("compute", "tally"), "removal": ""}.items()
        ):
            times = []
            for n in range((2 + first) * step, min(12, skills) * step, 2 * step):
                times.append(await _ms(save(n, text.format(n=n), 1)))
                await asyncio.sleep(1)
            figures[f"save_to_diagnostic_after_{kind}_ms"] = median(times)
    return figures


async def _start(root):
    times = []
    for _ in range(3):
        started = time.perf_counter()
        async with editor_on(root):
            times.append(round(1000 * (time.perf_counter() - started)))
    return median(times)


async def _ms(work):
    started = time.perf_counter()
    await asyncio.wait_for(work, 120)
    return round(1000 * (time.perf_counter() - started), 2)


if __name__ == "__main__":
    print(json.dumps(measure(*map(Path, sys.argv[1:2])), indent=2))
