"""Times the library and the store at 500 skills and 5,000 commits, and kills writers at random moments.

Usage: python -m benchmarks.store SKILLS_FOLDER [--kills N]
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from itertools import count, cycle
from pathlib import Path
from statistics import median

from server.core.places import Places
from server.skills import decisions, edits
from server.skills.library import Library
from server.skills.store import Provenance

SKILLS, COMMITS = 500, 5_000
WRITER = """
import os, pathlib, sys
from server.core.places import Places
from server.skills import edits
from server.skills.library import Library
from server.skills.store import Provenance
store = Library(Places(pathlib.Path(sys.argv[1]))).store
for _ in range(int(sys.argv[2])):
    name = "s" + os.urandom(5).hex()
    def edit(draft):
        edits.create(draft, name, "Use in a drill.", "Run the drill.")
        edits.write_file(draft, name, "references/notes.md", "Notes.")
    store.change(Provenance("review", "drill"), edit)
    print(name, flush=True)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of public skills, searched recursively")
    parser.add_argument("--kills", type=int, default=50)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"HOME": scratch, "NIGHTDESK_HOME": f"{scratch}/home"}
        large, drill = Path(scratch, "large"), Path(scratch, "drill")
        large.mkdir(), drill.mkdir()
        speed(Places(large), [file.read_bytes() for file in sorted(arguments.skills.rglob("SKILL.md"))])
        if arguments.kills:
            drills(drill, arguments.kills)


def speed(places, samples):
    fill(places.store, samples)
    places.create_private()
    library, numbers = Library(places), count()
    store = library.store

    def patch():
        number = next(numbers)
        provenance = Provenance("review", "the next step")
        return store.change(
            provenance, lambda d: edits.patch(d, "skill-0", f"Mark {number}.", f"Mark {number + 1}.")
        )

    def command(*words):
        nightdesk = Path(sys.executable).with_name("nightdesk")
        subprocess.run([nightdesk, "skills", *words], cwd=places.root, check=True, capture_output=True)

    report("first scan, with the guard", library.skills, 1)
    print(f"{len(library.skills())} loaded, {len(library.problems())} left out")
    report("skills(), nothing changed", library.skills, 50)
    report("skills() in a new process, cached", lambda: Library(places).skills())
    report("first commit, filling the mirror", patch, 1)
    report("a reviewer's patch", patch)
    report("a patch, then skills()", lambda: (patch(), library.skills()))
    report("log", lambda: decisions.log(store))
    report("log of one skill", lambda: decisions.log(store, "skill-7"))
    report("revert by name", lambda: decisions.revert(store, decisions.latest_change(store, "skill-0")), 3)
    time.sleep(0.1)
    report("nightdesk skills list", lambda: command("list", "--json"))
    report("nightdesk skills log", lambda: command("log"))


def fill(store, samples):
    texts = [text for text, _ in zip(cycle(samples), range(SKILLS))]
    texts[0] += b"\nMark 0.\n"
    stream = []
    for number in range(COMMITS):
        name, text = b"skill-%d" % (number % SKILLS), texts[number % SKILLS] + b"\nRevision %d.\n" % number
        stream.append(
            b"commit refs/heads/main\ncommitter review <review@nightdesk.invalid> %d +0000\n" % number
        )
        stream.append(b"data 5\nlearn\nM 100644 inline state/%s.agent\ndata 1\n\n" % name)
        stream.append(b"M 100644 inline skills/%s/SKILL.md\ndata %d\n%s\n" % (name, len(text), text))
    store.mkdir()
    git(store, "init", "-q", "-b", "main")
    git(store, "fast-import", "--quiet", input=b"".join(stream))
    git(store, "reset", "-q", "--hard")
    time.sleep(1.1)
    git(store, "status")


def drills(root, kills):
    def writer(changes):
        command = [sys.executable, "-c", WRITER, root, str(changes)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True)

    saved = [name for process in [writer(100), writer(100)] for name in process.communicate()[0].split()]
    commits = git(root / ".nightdesk", "rev-list", "--count", "HEAD")
    print(f"two writers: {len(saved)} changes, {commits} commits")
    chance = random.Random(1)
    for number in range(kills):
        process = writer(1_000)
        saved.append(process.stdout.readline().strip())
        time.sleep(chance.random() * 0.15)
        # Alone, which leaves its git running, or with its git.
        (os.killpg if number % 2 else os.kill)(process.pid, signal.SIGKILL)
        saved += process.communicate()[0].split()
        git(root / ".nightdesk", "fsck")
    saved += writer(1).communicate()[0].split()
    skills = {skill.name: skill for skill in Library(Places(root)).skills() if skill.scope == "workspace"}
    torn = sum(not skill.files or skill.owner != "agent" for skill in skills.values())
    mixed = git(root / ".nightdesk", "rev-list", "--count", "--author=user", "HEAD")
    print(f"{kills} kills: {len(set(saved) - set(skills))} lost, {torn} torn, {mixed} taken for the user's")


def git(folder, *arguments, **options):
    done = subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, **options)
    return done.stdout.decode().strip()


def report(label, work, runs=7):
    walls, cpus = [], []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), _cpu()
        work()
        walls.append(time.perf_counter() - wall), cpus.append(_cpu() - cpu)
    print(
        f"{label:36}{median(walls) * 1e3:9.1f} ms  (CPU {median(cpus) * 1e3:.1f})",
        flush=True,
    )


def _cpu():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


if __name__ == "__main__":
    main()
