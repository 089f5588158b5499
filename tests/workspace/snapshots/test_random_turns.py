"""Random edits, commands and user changes: undo and redo must give back the exact tree each time."""

import os
import random
import shutil
import stat
from contextlib import suppress

import pytest

from server.core.places import Places
from tests.support.files import Desk
from tools.drivers.commands import git

NAMES = ["a", "b", "-c d", "é\n*", "a/a", "a/b", "b/a", "b/a/deep", "e/f/g", ".env"]


def tree(root):
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name not in (".git", "users")]
        for path in (os.path.join(folder, name) for name in folders + files):
            mode = os.lstat(path).st_mode
            content = os.readlink(path) if stat.S_ISLNK(mode) else None
            found[os.path.relpath(path, root)] = (
                mode,
                (root / path).read_bytes() if stat.S_ISREG(mode) else content,
            )
    return found


def remove(path):
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)


def mutate(root, rng):
    path, other = (root / name for name in rng.sample(NAMES, 2))
    if any(folder.is_symlink() for folder in (*path.parents, *other.parents)):
        return
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        match rng.choice(["write", "write", "write", "remove", "move", "mode", "link", "folder"]):
            case "write":
                remove(path) if path.is_symlink() or rng.random() < 0.3 else None
                path.write_bytes(rng.choice([b"", b"1\r\n", b"2\r\n", rng.randbytes(3)]))
            case "remove":
                remove(path)
            case "move":
                other.rename(path)
            case "mode" if not path.is_symlink():
                path.chmod(rng.choice([0o700, 0o755, 0o770]))
            case "link":
                remove(path)
                path.symlink_to(other)
            case "folder":
                remove(path)
                path.mkdir()


@pytest.mark.parametrize("seed", range(int(os.environ.get("NIGHTDESK_TEST_SEEDS", "6"))))
async def test_undo_and_redo_give_back_the_exact_tree(tmp_path, seed):
    rng, root = random.Random(seed), tmp_path.resolve() / "random"
    (root / "users").mkdir(parents=True)
    (root / ".gitattributes").write_text("* text eol=lf\n")
    (root / ".gitignore").write_text(".env\n!.env/\n")
    if seed % 2:
        git(root, "init", "-q")
    for _ in range(12):
        mutate(root, rng)
    desks, states, theirs = [Desk(Places(root)), Desk(Places(root))], [tree(root)], {}
    for turn in range(1, 6):
        for step in range(rng.randint(1, 4)):
            desk = rng.choice(desks)
            desk.turn = turn
            name = f"users/{rng.randrange(3)}"
            (root / name).write_bytes(theirs.setdefault(name, b"") + b"x")
            theirs[name] += b"x"
            if rng.random() < 0.3:
                await desk.write(f"edited/{turn}/{step}", "x\n")
                await desk.edit(f"edited/{turn}/{step}", "x", "y")
            async with desk.files.watching_command(desk.call()):
                for _ in range(rng.randint(1, 5)):
                    mutate(root, rng)
        await desk.write(f"turn-{turn}", "x\n")
        states.append(tree(root))
    position = len(states) - 1
    for move in [-1] * 5 + [1] * 5 + [-1, -1, 1, -1]:
        desk = rng.choice(desks)
        result = await (desk.undo() if move < 0 else desk.redo())
        position += move
        assert result.done and tree(root) == states[position], result.message
    await desk.undo(since=2)
    assert tree(root) == states[1]
    assert {name: (root / name).read_bytes() for name in theirs} == theirs
    for desk in desks:
        await desk.files.close()
