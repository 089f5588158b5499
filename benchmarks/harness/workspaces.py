"""Repositories of real source files, skill libraries, and the steps that are played in them."""

import shutil
import subprocess
import sysconfig
from itertools import cycle, islice
from pathlib import Path
from random import Random

from tools.drivers.commands import git

PRACTICE_FILES = 250
TOPICS = [
    *("retry", "timeout", "cache", "header", "socket", "stream", "schema", "token", "parser", "logger"),
    *("config", "cursor", "buffer", "signal", "thread", "session", "payload", "handler", "encod", "callback"),
]
PREFERENCE = "Always run the narrowest failing test before the whole suite."
"""Typed by the user, for a reviewer to quote."""
_PACKAGES = Path(sysconfig.get_path("purelib"))


def cached(folder, build):
    """A build that was interrupted is started again."""
    marker = folder.with_name(f"{folder.name}.ready")
    if not (marker.exists() and folder.exists()):
        print(f"  building {folder.name}, once", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        build(folder)
        marker.touch()
    return folder


def source_files(count):
    """A seeded sample of the installed packages' Python files, repeated if there are too few."""
    files = sorted(path for path in _PACKAGES.rglob("*.py") if path.stat().st_size < 300_000)
    Random(0).shuffle(files)
    return list(islice(cycle(files), count))


def repository(work, files):
    """A clean git checkout, with no skills. `practice/` holds the files that are read and edited."""

    def build(root):
        for number, source in enumerate(source_files(files - PRACTICE_FILES)):
            target = root / f"part{number // 3_000}" / source.relative_to(_PACKAGES)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
        (root / "practice").mkdir()
        for number in range(PRACTICE_FILES):
            (root / f"practice/unit{number}.py").write_text(module(number, 25))
        git(root, "init", "-q")
        git(root, "add", ".")
        git(root, "-c", "gc.auto=0", "commit", "-qm", "Start")

    root = cached(work / f"files-{files}", build)
    shutil.rmtree(root / ".nightdesk", ignore_errors=True)
    restore(root)
    git(root, "status")
    return root


def restore(root):
    git(root, "checkout", "-q", "--", "practice")
    git(root, "clean", "-qfd", "practice")


def module(number, functions):
    body = "".join(f"def shift_{number}_{n}(x):\n    return x + {n}\n\n\n" for n in range(functions))
    return f"{body}REVISION = 0\n"


def reads(root, count, start=0):
    numbers = [number % PRACTICE_FILES for number in range(start, start + count)]
    return [("read_file", {"path": str(root / f"practice/unit{number}.py")}) for number in numbers]


def edits(root, count, start=0):
    change = {"old": "REVISION = 0", "new": "REVISION = 1"}
    return [("edit_file", arguments | change) for _, arguments in reads(root, count, start)]


def searches(root, count):
    return [("search", {"pattern": rf"def \w*{topic}", "path": str(root)}) for topic in TOPICS[:count]]


def commands(count):
    """They do nothing, but are not known to be harmless, so they need approval."""
    return [("shell", {"command": f": step {number}"}) for number in range(count)]


def listings(count):
    """Commands that only read."""
    return [("shell", {"command": "ls practice/unit20*.py"})] * count


def appends(count, start):
    """Commands that each change a file, so that Nightdesk takes a checkpoint."""
    numbers = range(start, start + count)
    return [("shell", {"command": f"echo 'SEEN = 1' >> practice/unit{number}.py"}) for number in numbers]


def skill(number):
    """The name and text of a skill of about 2 KB, which refers to real code."""
    topic, unit = TOPICS[number % len(TOPICS)], number % PRACTICE_FILES
    name, words = f"mend-{topic}-{number}", Random(number)
    description = (
        f"Trace and mend {topic} faults in component {number}. "
        "Use when its integration tests break after a dependency changes."
    )
    steps = "".join(
        f"{step}. Compare the {words.choice(TOPICS)} settings with those of the {words.choice(TOPICS)} "
        f"layer, and note what differs.\n"
        for step in range(2, 22)
    )
    first = f"1. Read `shift_{unit}_0` in `practice/unit{unit}.py`.\n"
    return name, f"---\nname: {name}\ndescription: {description}\n---\n\n{first}{steps}"


def write_skills(folder, count):
    for name, text in map(skill, range(count)):
        (folder / name).mkdir(parents=True)
        (folder / name / "SKILL.md").write_text(text)


def write_store(root, skills, commits):
    """A store whose skills the reviewer wrote, one commit at a time."""
    stream = []
    for number in range(commits):
        name, text = skill(number % skills)
        text, subject = f"{text}\nRevision {number}.\n", f"skill({name}): revise\n\nOrigin: review\n"
        stream.append(
            f"commit refs/heads/main\ncommitter review <review@nightdesk.invalid> {number} +0000\n"
            f"data {len(subject)}\n{subject}\nM 100644 inline state/{name}.agent\ndata 1\n\n"
            f"M 100644 inline skills/{name}/SKILL.md\ndata {len(text)}\n{text}\n"
        )
    (store := root / ".nightdesk").mkdir()
    git(store, "init", "-q", "-b", "main")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=store, input="".join(stream).encode(), check=True)
    git(store, "reset", "-q", "--hard")
