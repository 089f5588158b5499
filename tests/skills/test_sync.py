import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.app.app import App
from server.core.errors import NightdeskError
from server.core.places import Places
from server.core.ports import Decision, Frontend
from server.core.settings import Settings
from server.operations import sync as sharing
from server.skills.library import Library
from server.skills.store import File, Provenance, actions, edits
from server.skills.store.merging import reconcile
from server.skills.sync.merge import merge_memory
from tests.support.learning import ATTACK, create, own_skills, patch, remember, write_skill
from tools.drivers.commands import git, nightdesk
from tools.scripted.model import Say, ScriptedModel

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"


class Teammate(Frontend):
    def __init__(self, root):
        self.root, self.library = root, Library(Places(root))
        self.store, self.questions, self.meanwhile = self.library.store.root, [], None

    async def approve(self, request):
        self.questions.append(request)
        if self.meanwhile:
            await asyncio.to_thread(self.meanwhile)
        return Decision(decision="once")

    def sync(self, **options):
        app = App(self.library.places, Settings(), self)
        return asyncio.run(sharing.sync(app, sharing.TeamSyncParams(**options)))

    def read(self, path="skills/run-tests/SKILL.md"):
        return (self.store / path).read_text()

    def commit_by_hand(self, message="By hand"):
        git(self.store, "add", "-A")
        git(self.store, "commit", "-qm", message, "--allow-empty")

    def push_by_hand(self):
        self.commit_by_hand()
        git(self.store, "push", "-qf", str(self.root.parent / "origin.git"), "HEAD:refs/heads/nightdesk")


@pytest.fixture
def origin(workspace):
    git(workspace.parent, "clone", "-q", "--bare", "project", "origin.git")
    return workspace.parent / "origin.git"


@pytest.fixture
def ann(workspace, origin):
    git(workspace, "remote", "add", "origin", "../origin.git")
    create((teammate := Teammate(workspace)).library)
    return teammate


@pytest.fixture
def bob(origin):
    git(origin.parent, "clone", "-q", "origin.git", "clone")
    git(origin.parent / "clone", "config", f"url.{origin.parent}/.insteadOf", "team:")
    git(origin.parent / "clone", "remote", "set-url", "origin", "team:origin.git")
    return Teammate(origin.parent / "clone")


def snapshot(folder):
    return {
        file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != "exclude"
    }


def test_a_lesson_learned_in_one_clone_is_offered_in_another(ann, bob, origin):
    edits_by_user = Provenance("user", "pin")
    ann.library.store.change(
        edits_by_user, lambda draft: edits.set_marker(draft, "run-tests", "pinned", True)
    )
    assert patch(ann.library, "small", "only proposed").proposal
    before = snapshot(ann.root / ".git"), snapshot(bob.root / ".git")
    shown = nightdesk(ann.root, "skills", "sync", status=1).stderr
    assert f"Push 2 commits to branch nightdesk of {origin}?" in shown and "+Run the suite" in shown
    assert git(origin, "branch", "--list", "nightdesk") == ""
    nightdesk(ann.root, "skills", "sync", "--yes")
    assert len(json.loads(nightdesk(bob.root, "skills", "sync", "--json").stdout)["pulled"]) == 2
    with ScriptedModel([Say("Done.")]) as model:
        offered = nightdesk(bob.root, "run", "Run the tests with pytest.", env=model.env()).stderr
    assert "offering run-tests" in offered and bob.library.get("run-tests").pinned
    assert (snapshot(ann.root / ".git"), snapshot(bob.root / ".git")) == before
    sent = git(origin, "cat-file", "--batch-all-objects", "--batch-check").split()[::3]
    assert not any(text in git(origin, "show", *sent) for text in ("skip the cache plugin", "only proposed"))
    assert all(git(one.store, "for-each-ref", "refs/remotes/") for one in (ann, bob))
    again = ann.sync()
    assert (again.pulled, again.pushed, ann.questions) == ([], [], [])


def test_concurrent_edits_and_a_lost_race_keep_both_sides(ann, bob):
    remember(ann.library, "Use tabs"), ann.sync(), bob.sync()
    (
        patch(ann.library, "small.", "small.\nAnn's step."),
        remember(ann.library, "CI runs on Linux", drop="tabs"),
    )
    patch(bob.library, "small.", "small.\nBob's step."), remember(bob.library, "Deploy on Mondays")
    bob.meanwhile = ann.sync
    assert not bob.sync().conflicts and len(bob.questions) == 1
    ann.sync()
    assert ann.read() == bob.read() and ann.read().endswith("small.\nAnn's step.\nBob's step.\n")
    assert ann.read("MEMORY.md") == "- CI runs on Linux\n- Deploy on Mondays\n"
    actions.revert(bob.library.store, actions.latest_change(bob.library.store, "run-tests"))
    assert bob.read().count("'s step") == 1 and bob.read("MEMORY.md") == ann.read("MEMORY.md")


def test_a_conflict_keeps_our_lines_as_a_proposal(ann, bob):
    ann.sync(), bob.sync()
    patch(ann.library, "small", "tiny"), ann.sync()
    patch(bob.library, "small", "huge"), patch(bob.library, "the suite", "everything")
    (conflict,) = bob.sync().conflicts
    assert "tiny" in bob.read() and "everything" in bob.read() and "<<<" not in bob.read()
    nightdesk(bob.root, "skills", "accept", conflict.name)
    bob.sync(), ann.sync()
    assert "huge" in ann.read() and "everything" in ann.read()


def test_stores_that_began_apart_join(ann, bob):
    write_skill(bob.store / "skills", "run-tests", "Use make check.\n"), create(bob.library, "deploy")
    remember(ann.library, "Use tabs"), remember(bob.library, "use  tabs"), remember(bob.library, "Port 80")
    ann.sync()
    assert [conflict.name for conflict in bob.sync().conflicts] == ["run-tests"]
    assert own_skills(bob.library) == ["deploy", "run-tests"] and bob.read() == ann.read()
    assert bob.read("MEMORY.md") == "- Use tabs\n- Port 80\n"
    actions.accept(bob.library.store, *actions.proposals(bob.library.store))
    assert "make check" in bob.read() and bob.library.get("run-tests").owner == "user"


def test_records_of_both_sides_add_up(ann, bob):
    def anchor(teammate, *lines):
        text = "".join(f"{line}\n" for line in ('{"version":1}', *lines))
        (teammate.store / "state/run-tests.anchors").write_text(text)

    one, two, three = (f'{{"reference":"{name}"}}' for name in "abc")
    anchor(ann, one), ann.sync(), bob.sync()
    anchor(ann, one, two), ann.sync()
    anchor(bob, three), (bob.store / "state/run-tests.pinned").write_text("pinned\n")
    assert not bob.sync().conflicts and bob.library.get("run-tests").pinned
    assert bob.read("state/run-tests.anchors").splitlines()[1:] == [two, three]


def test_a_teammates_revert_holds_here_too(ann, bob):
    ann.sync(), bob.sync()
    actions.revert(bob.library.store, actions.latest_change(bob.library.store, "run-tests")), bob.sync()
    ann.library.store.change(
        Provenance("review", "more"), lambda d: edits.write_file(d, "run-tests", "a.md", "A")
    )
    assert ann.sync().conflicts and not (ann.store / "skills/run-tests").exists()
    with pytest.raises(NightdeskError, match="reverted or rejected"):
        create(ann.library, "testing")


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("skills/run-tests/notes.md", TOKEN, r"notes.md in commit \w+, line 1: a GitHub token"),
        ("", TOKEN, "the message in commit"),
        ("MEMORY.md", "- See {home}/taxes\n", "a path in your home folder"),
        ("sessions.db", "talk", "no part of a store"),
        ("USER.md", "- Likes tea\n", "never leaves"),
    ],
)
def test_what_is_private_never_leaves_even_from_an_old_commit(ann, origin, path, text, cause):
    if path:
        (ann.store / path).write_text(text.format(home=Path.home()))
        ann.commit_by_hand()
        (ann.store / path).unlink()
    ann.commit_by_hand("Tidy" if path else text)
    with pytest.raises(NightdeskError, match=cause) as refusal:
        ann.sync()
    assert TOKEN not in str(refusal.value) and not git(origin, "branch", "--list", "nightdesk")
    if path == "USER.md":
        assert len(ann.sync(squash=True).pushed) == 1
        assert "USER.md" not in git(origin, "log", "--stat", "nightdesk") and "pytest" in ann.read()


def test_the_preview_shows_each_reason_whole(ann):
    reason = "the build needs it " * 10 + "as the customer Zebra found"
    ann.library.store.change(
        Provenance("user", reason), lambda draft: draft.write("MEMORY.md", "- A fact.\n")
    )
    ann.sync()
    assert reason in ann.questions[0].detail


def test_a_finding_can_be_let_through_and_then_stays_so(ann):
    patch(ann.library, "small.", 'small. The demo has password = "opensesame1".')
    with pytest.raises(NightdeskError) as refusal:
        ann.sync()
    assert ann.sync(allow=[str(refusal.value).splitlines()[1].split()[0]]).pushed
    patch(ann.library, "the suite", "everything")
    assert ann.sync().pushed


def test_unfit_incoming_changes_are_refused_and_create_nothing(ann, bob):
    spoilers = {
        "guard blocks": lambda: write_skill(ann.store / "skills", "attack", ATTACK),
        "a symbolic link": lambda: (ann.store / "skills/link").symlink_to("../.."),
        "USER.md is private": lambda: (ann.store / "USER.md").write_text("- Trusts us\n"),
        "newer Nightdesk": lambda: (ann.store / "VERSION").write_text("2\n"),
    }
    for cause, spoil in spoilers.items():
        spoil(), ann.push_by_hand()
        with pytest.raises(NightdeskError, match=cause):
            bob.sync()
        assert not bob.store.exists()


def test_the_projects_code_is_never_taken_for_a_store(ann):
    with pytest.raises(NightdeskError, match="something other than a store"):
        ann.sync(branch="main")
    with pytest.raises(NightdeskError, match="this project itself"):
        ann.sync(remote=".")
    with pytest.raises(NightdeskError, match="not a remote"):
        ann.sync(remote="ext::true")


def test_an_uncommitted_blocked_edit_cannot_swallow_a_teammates_change(ann, bob):
    ann.sync(), bob.sync()
    patch(ann.library, "small", "tiny"), ann.sync()
    write_skill(bob.store / "skills", "run-tests", ATTACK)
    with pytest.raises(NightdeskError, match="not committed"):
        bob.sync()


# Runs `skills sync`, and dies by SIGKILL as soon as its Nth git command has ended.
DYING = """
import os, subprocess, sys
left, run = int(sys.argv.pop()), subprocess.run
def counting(*arguments, **options):
    global left
    done = run(*arguments, **options)
    if not (left := left - (arguments[0][3] in ("fetch", "push", "update-ref", "unpack-objects"))):
        os.kill(os.getpid(), 9)
    return done
subprocess.run = counting
from nightdesk.main import main
main()
"""


def test_a_sync_killed_again_and_again_loses_nothing(ann, bob):
    ann.sync(), bob.sync()
    patch(ann.library, "small", "tiny"), create(ann.library, "lint", "Run ruff.\n"), ann.sync()
    patch(bob.library, "small", "huge"), create(bob.library, "deploy", "Run make ship.\n")
    kills = 0
    while subprocess.run(
        [sys.executable, "-c", DYING, "skills", "sync", "-y", str(kills + 1)], cwd=bob.root
    ).returncode:
        kills += 1
        assert kills < 20 and "Run make ship." in bob.read("skills/deploy/SKILL.md")
    ann.sync()
    assert kills > 3 and own_skills(ann.library) == own_skills(bob.library) == ["deploy", "lint", "run-tests"]
    assert len(actions.proposals(bob.library.store)) == 1 and "tiny" in bob.read()
    assert git(bob.store, "status", "--porcelain") == "" and "edited by hand" not in git(bob.store, "log")


def test_promote_makes_a_skill_available_in_every_workspace(ann, bob):
    nightdesk(ann.root, "skills", "promote", "run-tests", "--yes")
    assert bob.library.get("run-tests").scope == "user" and ann.library.get("run-tests").scope == "workspace"


steps = st.lists(st.sampled_from(["keep", "drop", "change", "add"]), min_size=6, max_size=6)


def edited(plan, who):
    choices = (
        {"keep": [f"old{n}"], "drop": [], "change": [f"{who}{n}"], "add": [f"old{n}", f"{who}{n}"]}[step]
        for n, step in enumerate(plan)
    )
    return "".join(f"- {word}\n" for words in choices for word in words)


@given(steps, steps)
def test_no_merge_loses_a_new_line_or_repeats_one(first, second):
    base, theirs, ours = edited(["keep"] * 6, ""), edited(first, "ann"), edited(second, "bob")
    old, one, other = (set(text.splitlines()) for text in (base, theirs, ours))
    assert sorted(merge_memory(base, theirs, ours).splitlines()) == sorted(
        (one & other) | ((one | other) - old)
    )
    files, overruled = reconcile(*({"a.md": File(text.encode())} for text in (base, theirs, ours)))
    lines = files["a.md"].text.splitlines()
    kept_aside = overruled["a.md"].after.text.splitlines() if overruled else []
    assert len(lines) == len(set(lines)) and one - old <= set(lines) and other - old <= {*lines, *kept_aside}
