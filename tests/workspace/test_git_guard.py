import pytest

from server.core.places import Places
from server.core.ports import OpenFiles
from server.core.settings import Settings
from server.workspace.commands import Commands
from server.workspace.commands.git_guard import guarding_git
from server.workspace.commands.sandbox import sandbox_for, sandbox_problem
from tests.support.files import Desk
from tools.drivers.commands import git

pytestmark = pytest.mark.skipif(bool(sandbox_problem()), reason="There is no sandbox here.")

COMMIT = "git -c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m Two"
GIT = '"$(git rev-parse --git-common-dir)"'


async def run(root, line, nested=()):
    places = Places(root)
    async with guarding_git(places, sandbox_for(Settings(), root), line, nested=nested) as guard:
        commands = Commands(places, OpenFiles(), sandbox=lambda: guard.sandbox)
        finished = await commands.finish(await commands.start(line, guard.sandbox, 10_000), 60)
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


def state(root):
    looks = ("log --all --format=%H%D", "stash list", "reflog", "ls-files", "fsck --full")
    return [git(root, *look.split()) for look in looks]


@pytest.mark.parametrize(
    "damage",
    [
        f"rm {GIT}/refs/stash {GIT}/refs/tags/*",
        f"sed -i /packed$/d {GIT}/packed-refs",
        f"echo junk >> {GIT}/packed-refs",
        f"rm -r {GIT}/logs",
        f'for f in {GIT}/objects/??/*; do chmod u+w "$f"; : > "$f"; done',
        f"sed -i 1d {GIT}/objects/??/*",
        'sed -i s/calc/sums/ "$(git rev-parse --git-dir)/index"',
        f"echo elsewhere > {GIT}/commondir",
        "git stash clear",
        "git reflog expire --expire=now --all",
    ],
)
async def test_no_part_of_the_history_is_lost(workspace, damage):
    git(workspace, "branch", "packed")
    git(workspace, "pack-refs", "--all")
    git(workspace, "tag", "v1")
    (workspace / "calc.py").write_text("mine\n")
    git(workspace, "stash")
    before = state(workspace)
    _, note = await run(workspace, f"git add -n . ; {damage}")
    assert state(workspace) == before and note


async def test_git_may_delete_a_branch_and_the_note_says_where_it_was(workspace):
    git(workspace, "branch", "old")
    _, note = await run(workspace, "git branch -D old")
    assert note == f"Removed refs/heads/old (at {git(workspace, 'rev-parse', 'HEAD')[:12]})."


@pytest.mark.parametrize("line", ["git clean -fdx", "git -c user.name=A -c user.email=a@b stash -u"])
async def test_git_passes_over_the_place_of_the_store(root, line):
    (root / "new").touch()
    finished, note = await run(root, f"{line} && git add -A && git status --short")
    assert (finished.status, note) == (0, "") and ".nightdesk" not in finished.output
    assert sorted(path.name for path in root.iterdir()) == [".git", "calc.py"]


@pytest.mark.parametrize("folder", ["libs/inner", "ignored"])
async def test_nested_repositories_of_the_user_are_guarded_too(workspace, folder):
    (workspace / ".gitignore").write_text("ignored/\n")
    git(workspace, "clone", "-q", ".", folder)
    desk = Desk(Places(workspace))

    async def command(line):
        async with desk.files.watching_command(desk.call()) as nested:
            return await run(workspace, line, nested)

    finished, note = await command(f"cd {folder} && {COMMIT}")
    assert (finished.status, note) == (0, "")
    before = state(workspace / folder)
    for line in (f"rm -rf {folder}", "git clean -xdff", f"git add -n . ; rm -rf {folder}"):
        await command(line)
        assert state(workspace / folder) == before, line
    await command("git init -q scratch")
    assert (await command("rm -rf scratch"))[0].status == 0
    await desk.files.close()
