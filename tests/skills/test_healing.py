"""A store that is deleted or torn comes back by itself."""

import random
import shutil

import pytest

from server.core.places import Places
from server.core.workspace_id import identify
from server.core.workspace_id import remember as record
from server.operations.storage_checks import check_storage
from server.skills import health
from server.skills.library import Library
from server.skills.store import Store, actions
from server.skills.store import repository as repository_module
from server.skills.store.mirror import Mirror
from tests.support.learning import ATTACK, authors, create, own_skills, patch, remember, write_skill
from tools.drivers.commands import git, nightdesk


@pytest.fixture
def library(places):
    return Library(places)


def heal(library):
    """Gives what the user is told."""
    told = []
    library.places.notices.sink = told.append
    health.heal(library)
    library.places.notices.deliver()
    return " ".join(notice.message for notice in told)


def files(store):
    return {
        p: p.read_bytes()
        for p in store.rglob("*")
        if p.is_file() and ".git" not in p.relative_to(store).parts
    }


def states(library):
    return {name: state for name, state, _ in check_storage(library)}


def work_in(library):
    write_skill(library.places.store / "skills", "mine")
    create(library), remember(library, "Old fact")
    assert patch(library, "small", "tiny", name="mine").proposal
    write_skill(library.places.store / "skills", "uncommitted")
    with (library.places.store / "MEMORY.md").open("a") as memory:
        memory.write(f"- By hand\n- {ATTACK}")
    assert not heal(library)
    return library.store.head(), files(library.places.store), actions.proposals(library.store)


@pytest.mark.parametrize("lost", ["", ".git"])
def test_a_deleted_store_comes_back_with_hand_edits_and_proposals(library, places, lost):
    before = work_in(library)
    shutil.rmtree(places.store / lost)
    assert states(library)["store"] == "error"
    library = Library(places)
    assert "is back" in heal(library)
    assert (library.store.head(), files(places.store), actions.proposals(library.store)) == before
    assert not heal(library) and set(states(library).values()) == {"ok"}


def test_a_change_in_the_turn_that_deleted_the_store_builds_on_what_it_held(library, places):
    work_in(library)
    remember(library, "Second fact")
    git(places.root, "clean", "-xdff")
    remember(library, "New fact"), patch(library, "small", "tiny")
    assert own_skills(library) == ["mine", "run-tests", "uncommitted"]
    memory = (places.store / "MEMORY.md").read_text()
    assert memory == f"- Old fact\n- By hand\n- {ATTACK}- Second fact\n- New fact\n"


def test_a_store_that_was_only_ever_written_by_hand_is_hidden_and_comes_back(library, places):
    write_skill(places.store / "skills", "mine")
    heal(library)
    assert not git(places.root, "status", "--porcelain") and not (places.store / ".git").exists()
    git(places.root, "clean", "-xdff")
    assert "is back" in heal(library) and own_skills(library) == ["mine"]


def test_a_store_that_the_project_tracks_goes_with_its_branch(library, places):
    write_skill(places.store / "skills", "theirs")
    git(places.root, "add", ".nightdesk")
    heal(library)
    git(places.root, "rm", "-rqf", ".nightdesk")
    assert not heal(library) and not places.store.exists()


@pytest.mark.parametrize("side", ["store", "mirror"])
def test_whichever_git_file_is_torn_nothing_is_lost(library, places, side):
    before, chance = work_in(library), random.Random(1)
    git_dir = library.store.repository.git_dir if side == "store" else library.store.mirror.git_dir
    objects = chance.sample(sorted(git_dir.glob("objects/??/*")), 2)
    head = git_dir / "objects" / before[0][:2] / before[0][2:]
    named = [git_dir / name for name in ("HEAD", "refs/heads/main", "index")]
    for file in filter(
        lambda file: file.exists(), [*objects, head, *named, *git_dir.glob("refs/proposals/*")]
    ):
        file.chmod(0o600)
        file.write_bytes(chance.choice([b"", bytes(file.stat().st_size)]))
        assert states(library)["store" if side == "store" else "store mirror"] != "ok", file
        assert "repaired" in heal(library), file
        assert (library.store.head(), files(places.store), actions.proposals(library.store)) == before, file
    git(places.store, "fsck", "--strict"), git(library.store.mirror.git_dir, "fsck", "--strict")
    assert remember(library, "New fact").commit


def test_a_commit_that_is_torn_in_both_places_survives_as_its_files(library, places):
    create(library)
    commit = remember(library, "Last fact").commit
    for git_dir in (library.store.repository.git_dir, library.store.mirror.git_dir):
        (git_dir / "objects" / commit[:2] / commit[2:]).unlink()
    assert "repaired" in heal(library)
    remember(library, "New fact")
    assert (places.store / "MEMORY.md").read_text() == "- Last fact\n- New fact\n"
    assert authors(places.store)[0] == "review" and own_skills(library) == ["run-tests"]
    git(places.store, "fsck", "--strict")


def test_no_git_runs_while_all_is_well(library, monkeypatch):
    work_in(library)
    monkeypatch.setattr("server.core.stamps._SETTLE_NS", 0)
    heal(library), heal(library)
    monkeypatch.setattr(repository_module, "git", lambda *_, **__: pytest.fail("git ran"))
    heal(Library(library.places))


def test_a_command_heals_and_an_erased_store_stays_away(library, places):
    create(library)
    shutil.rmtree(places.store)
    assert "run-tests" in nightdesk(places.root, "skills", "log").stdout
    nightdesk(places.root, "skills", "archive", "run-tests")
    assert [skill.name for skill in library.archived()] == ["run-tests"]
    nightdesk(places.root, "skills", "erase", "--yes")
    assert not heal(library) and not places.store.exists() and not library.store.mirror.holds_anything()


def test_a_history_that_an_earlier_version_started_over_can_be_joined(library, places, tmp_path):
    create(library), create(library, "deploy", "The old way."), remember(library, "Old fact")
    shutil.rmtree(places.store)
    mirror, library.store.mirror = library.store.mirror, Mirror(tmp_path)
    create(library, "deploy", "The new way."), remember(library, "New fact")
    library.store.mirror = mirror
    assert not heal(library) and own_skills(library) == ["deploy"]
    actions.restore_store(library.store)
    assert own_skills(library) == ["deploy", "run-tests"]
    assert [library.get("deploy").body, library.archived()[0].body] == ["The new way.", "The old way."]
    assert (places.store / "MEMORY.md").read_text() == "- Old fact\n- New fact\n"


def test_the_stores_that_worktrees_once_had_are_gathered(workspace, home, tmp_path):
    git(workspace, "commit", "-q", "--allow-empty", "-m", "Start")
    git(tmp_path, "clone", "-q", "--bare", workspace, "shop.git")
    earlier = {}
    for name in ("one", "two"):
        git(tmp_path / "shop.git", "worktree", "add", "-q", tree := tmp_path / name, "-b", name)
        record(earlier.setdefault(name, identify(home / "workspaces", tree)), tree)
        old = Library(Places(tree))
        old._stores["workspace"] = Store(old.places, "workspace", old.screen, tree / ".nightdesk")
        old.store.mirror = Mirror(earlier[name])
        create(old, name), remember(old, f"Fact {name}")
    library = Library(Places(tmp_path / "two"))
    assert "now share" in heal(library) and not heal(library)
    assert own_skills(library) == ["one", "two"] and library.places.private == earlier["two"]
    assert "Fact one" in library.memory_prompt() and "Fact two" in library.memory_prompt()
