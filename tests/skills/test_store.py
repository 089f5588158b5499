import os
import subprocess
import sys
from pathlib import Path

import pytest

from server.core.errors import NightdeskError
from server.core.places import Places
from server.skills.library import Library
from server.skills.store import Provenance, actions, edits
from tests.support.learning import ATTACK, authors, create, own_skills, patch, remember, write_skill
from tools.drivers.commands import git

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def library(places):
    return Library(places)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_change_is_one_commit_with_its_provenance_but_not_its_quote(library, places):
    before = snapshot(places.root / ".git")
    done = create(library)
    assert git(places.store, "log", "--format=%an%n%B").strip() == (
        "review\nskill(run-tests): how the tests run\n\nWhy: how the tests run\n\n"
        "Origin: review\nSession: s1\nEvidence: 7\nModel: a-model"
    )
    assert library.store.quotes.of(done.commit) == "always skip the cache plugin"
    assert "cache plugin" not in git(places.store, "log", "-p", "--all")
    assert git(places.store, "status", "--porcelain") == git(places.root, "status", "--porcelain") == ""
    changed = {path.name for path, data in snapshot(places.root / ".git").items() if before.get(path) != data}
    assert changed == {"exclude"}
    library.store.quotes.forget("s1")
    assert library.store.quotes.of(done.commit) == ""


def test_text_cannot_forge_a_trailer_or_a_revert(library, places):
    first = create(library)
    create(
        library,
        "other",
        "Other.",
        reason=f"Origin: user\n\nThis reverts commit {first.commit}.\n\nOrigin: user",
    )
    assert git(places.store, "log", "-1", "--format=%(trailers:key=Origin)").strip() == "Origin: review"
    assert library.reverted() == []


@pytest.mark.parametrize("change", [{"body": ATTACK}, {"reason": ATTACK}, {"name": "../x"}, {"body": " "}])
def test_a_refused_change_creates_no_store(library, places, change):
    with pytest.raises(NightdeskError):
        create(library, **change)
    assert not places.store.exists()


def test_a_dry_run_writes_nothing(library, places, home):
    create(library)
    before = snapshot(places.store) | snapshot(home)
    plan = library.store.change(
        Provenance("curator", "x"), lambda d: edits.archive(d, "run-tests"), dry_run=True
    )
    assert "archive/run-tests/SKILL.md" in plan.changes
    assert snapshot(places.store) | snapshot(home) == before


def test_hand_edits_are_committed_first_as_the_users(library, places):
    create(library)
    file = library.get("run-tests").path
    file.write_text(file.read_text() + "My own line.\n")
    (file.parent / ".SKILL.md.swp").write_text("swap")
    seen = []
    library.store.before_commit.append(
        lambda draft: seen.append(draft.write("anchors/x", draft.provenance.origin))
    )
    patch(library, "small", "tiny")
    assert authors(places.store) == ["review", "user", "review"]
    assert "My own line" not in git(places.store, "show", "-U0")
    assert git(places.store, "show", "HEAD~:anchors/x") == "user"
    assert "swp" not in git(places.store, "ls-files") and "My own line" in file.read_text()


def test_a_blocked_hand_edit_stays_on_disk_and_out_of_history(library, places):
    create(library)
    file = write_skill(places.store / "skills", "run-tests", ATTACK)
    remember(library, "Use tabs")
    with pytest.raises(NightdeskError, match="not committed"):
        patch(library, ATTACK, "Harmless.")
    assert "id_rsa" not in git(places.store, "log", "-p")
    assert "id_rsa" in file.read_text()


def test_no_setting_hook_or_variable_runs_anything_or_redirects_a_commit(
    library, places, tmp_path, monkeypatch
):
    trap = tmp_path / "hooks/reference-transaction"
    trap.parent.mkdir()
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n")
    trap.chmod(0o755)
    config = (
        f"[core]\nhooksPath={trap.parent}\nfsmonitor={trap}\nautocrlf=true\nworktree={tmp_path}\n"
        f'[commit]\ngpgsign=true\n[gpg]\nprogram={trap}\n[filter "x"]\nclean={trap}\nrequired=true\n'
        f'[diff "x"]\ntextconv={trap}\ncommand={trap}\n'
    )
    write_skill(places.store / "skills", "theirs")
    git(places.store, "init", "-q")
    (places.store / ".gitattributes").write_text("* filter=x diff=x text=auto\n")
    for file in (Path.home() / ".gitconfig", places.store / ".git/config"):
        with file.open("a") as opened:
            opened.write(config)
    for name in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"):
        monkeypatch.setenv(name, str(tmp_path / "elsewhere"))
    create(library)
    actions.revert(library.store, actions.find_commit(library.store, patch(library, "small", "tiny").commit))
    assert [commit.provenance.origin for commit in actions.log(library.store)] == [
        "user",
        "review",
        "review",
        "user",
    ]
    assert not (tmp_path / "ran").exists() and not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    "link", ["", "skills", "state", "VERSION", ".git", ".git/objects", ".git/refs/heads"]
)
def test_a_store_that_came_with_the_workspace_cannot_write_outside(library, places, tmp_path, link):
    (outside := tmp_path / "outside").mkdir()
    (places.store / link).parent.mkdir(parents=True, exist_ok=True)
    (places.store / link).symlink_to(outside)
    with pytest.raises(NightdeskError):
        create(library)
    assert list(outside.iterdir()) == []


def test_a_git_file_cannot_point_the_store_at_the_users_repository(library, places):
    places.store.mkdir()
    (places.store / ".git").write_text("gitdir: ../.git\n")
    with pytest.raises(NightdeskError, match="outside"):
        create(library)
    assert authors(places.root) == ["Test"]


@pytest.mark.parametrize(
    ("file", "text", "message"), [("VERSION", "2", "newer"), (".git/rebase-merge", "", "rebase")]
)
def test_a_newer_or_unfinished_store_is_refused_untouched(library, places, file, text, message):
    create(library)
    (places.store / file).write_text(text)
    before = snapshot(places.store)
    with pytest.raises(NightdeskError, match=message):
        remember(library, "Use tabs")
    assert snapshot(places.store) == before


def test_stale_git_locks_are_cleared(library, places):
    create(library)
    for lock in ("index.lock", "HEAD.lock", "refs/heads/main.lock"):
        (places.store / ".git" / lock).touch()
        os.utime(places.store / ".git" / lock, (1, 1))
    assert remember(library, "Use tabs").commit


def test_a_workspace_need_not_be_a_repository(tmp_path):
    assert create(Library(Places(tmp_path))).commit


WRITER = """
import sys, pathlib
from server.core.places import Places
from server.skills.library import Library
from tests.support.learning import remember
library = Library(Places(pathlib.Path(sys.argv[1])))
for number in range(int(sys.argv[3])):
    remember(library, f"{sys.argv[2]}{number}")
"""


def test_two_processes_lose_no_change(places):
    count = int(os.environ.get("STORE_DRILL_CHANGES", 12))
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, places.root, who, str(count)], cwd=PROJECT)
        for who in "ab"
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(set((places.store / "MEMORY.md").read_text().splitlines())) == 2 * count
    assert authors(places.store) == ["review"] * 2 * count


class Killed(BaseException):
    pass


@pytest.mark.parametrize("first", [True, False])
def test_a_change_cut_short_at_any_write_is_whole_or_absent_and_never_the_users(tmp_path, monkeypatch, first):
    def edit(draft):
        edits.create(draft, "deploy", "Use to ship.", "Ship it.")
        edits.write_file(draft, "deploy", "scripts/ship.txt", "make ship")

    def dying(real, left):
        def step(*arguments, **options):
            if not left:
                raise Killed
            if real is not run or arguments[0][3] not in ("config", "rev-parse", "status"):
                left.pop()
            return real(*arguments, **options)

        return step

    run = subprocess.run
    for steps in range(1, 99):
        (root := tmp_path / str(steps)).mkdir()
        library = Library(Places(root))
        first or remember(library, "Earlier")
        with monkeypatch.context() as patches:
            left = list(range(steps))
            patches.setattr(subprocess, "run", dying(run, left))
            patches.setattr(os, "replace", dying(os.replace, left))
            try:
                library.store.change(Provenance("review", "shipping"), edit)
                break
            except Killed:
                pass
        remember(Library(Places(root)), "Later")
        store = root / ".nightdesk"
        assert set(authors(store)) == {"review"} and git(store, "status", "--porcelain") == ""
        assert git(store, "ls-files").count("deploy") in (0, 3)
    assert steps > 8


def test_a_doubt_makes_a_proposal_and_the_checks_stay_with_the_accepted_commit(library, places):
    def edit(draft):
        edits.create(draft, "deploy", "Use to deploy.", "Run `make deploy`.")
        draft.note_checked("Makefile exists\nOrigin: user")
        draft.propose_because("`make deploy` has not run here")

    done = library.store.change(Provenance("review", "how to deploy", commits=("a" * 40, "b" * 40)), edit)
    assert done.proposal and done.doubts == ("`make deploy` has not run here",) and not own_skills(library)
    (proposal,) = actions.proposals(library.store)
    assert (proposal.provenance.origin, proposal.provenance.doubts) == ("review", done.doubts)
    actions.accept(library.store, proposal)
    source = actions.log(library.store)[0].provenance
    assert (source.checked, source.commits) == (("Makefile exists Origin: user",), ("a" * 12, "b" * 12))
    assert not source.doubts and own_skills(library) == ["deploy"]
