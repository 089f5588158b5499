import pytest

from server.core.places import Places
from server.core.ports import OpenFiles
from server.core.settings import Settings
from server.workspace.commands import Commands
from server.workspace.commands.git_guard import guarding_git
from server.workspace.commands.sandbox import sandbox_for, sandbox_problem
from tools.drivers.commands import git

pytestmark = pytest.mark.skipif(bool(sandbox_problem()), reason="There is no sandbox here.")

COMMIT = "git -c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m Two"
GIT = '"$(git rev-parse --git-common-dir)"'


async def run(root, line):
    places = Places(root)
    async with guarding_git(places, sandbox_for(Settings(), root), line) as guard:
        commands = Commands(places, OpenFiles(), sandbox=lambda: guard.sandbox)
        finished = await commands.run(line, timeout=60)
        await commands.close()
    return finished, guard.note


@pytest.fixture(params=["checkout", "worktree"])
def root(request, workspace, tmp_path):
    git(workspace, "gc", "-q")
    git(workspace, "commit", "-q", "--allow-empty", "-m", "Loose")
    git(workspace, "worktree", "add", "-q", str(tmp_path / "linked"))
    return workspace if request.param == "checkout" else tmp_path / "linked"


async def test_no_command_destroys_the_repository(root):
    history = git(root, "log", "--all", "--format=%H %D")
    refused, note = await run(root, f"rm -rf {GIT} .git")
    assert refused.status and "Read-only" in refused.output and not note
    for damage in (
        f"rm -rf {GIT}",
        f"rm -rf {GIT}/refs",
        f"echo x > {GIT}/../x; rm -rf {GIT}/objects",
        "rm -rf .git; git init -q",
    ):
        await run(root, f"git add -n . ; {damage}")
        assert git(root, "log", "--all", "--format=%H %D") == history, damage
        git(root, "fsck", "--full")


async def test_ordinary_work_with_git_stays(root):
    finished, note = await run(
        root, f"git switch -qc topic && git mv calc.py b.py && {COMMIT} && git pack-refs --all"
    )
    assert (finished.status, finished.output, note) == (0, "", "")
    assert git(root, "log", "-1", "--format=%s %D").strip() == "Two HEAD -> topic"
    assert (await run(root, "git config core.fsmonitor x"))[0].status
