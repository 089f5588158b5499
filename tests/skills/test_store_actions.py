import subprocess

import pytest

from server.core.errors import NightdeskError
from server.skills.library import Library
from server.skills.store import Provenance, actions, edits
from tests.support.learning import BODY, authors, create, own_skills, patch, remember, write_skill
from tools.drivers.commands import git


@pytest.fixture
def library(places):
    return Library(places)


def revert(library, done):
    return actions.revert(library.store, actions.find_commit(library.store, done.commit))


@pytest.mark.parametrize("plain_git", [True, False])
def test_a_reverted_lesson_is_not_learned_again(library, places, plain_git):
    done = create(library)
    git(places.store, "revert", "--no-edit", "HEAD") if plain_git else revert(library, done)
    assert own_skills(library) == []
    assert library.reverted() == ["skill(run-tests): how the tests run"]
    with pytest.raises(NightdeskError, match="reverted"):
        create(library, "testing", "# Testing\n" + BODY.upper().replace("KEEP", "Always hold"))
    with pytest.raises(NightdeskError, match="reverted"):
        remember(library, BODY)
    assert create(library, body="Run the suite with `tox`, after starting the database.").commit


@pytest.mark.parametrize(
    ("lesson", "again", "other"),
    [
        ("Use pnpm, not npm.", "Always use pnpm and not npm", "Use npm, not pnpm."),
        (
            "Run the linter before committing.",
            "Before a commit, run linters.",
            "Run the type checker nightly.",
        ),
        ("3. Clear the build cache.", "4. Clear the build cache.", "4. Clear the logs."),
        ("The API is on port 8080.", "Our API is at port 8080", "The API is on port 9090."),
        ("提交之前先运行全部测试", "每次提交之前先运行全部测试。", "部署之前先备份数据库"),
    ],
)
def test_a_light_rewording_is_refused_and_a_different_lesson_is_not(library, lesson, again, other):
    revert(library, create(library, body=lesson))
    with pytest.raises(NightdeskError, match="reverted"):
        create(library, "second", again)
    assert create(library, "third", other).commit


def test_a_reverted_lesson_cannot_move_to_the_other_store(library):
    revert(library, remember(library, "Squash commits before merging."))
    with pytest.raises(NightdeskError, match="reverted"):
        library.user_store.change(
            Provenance("review", "a habit"),
            lambda draft: draft.write("USER.md", "- Squashes commits before merging.\n"),
        )


def test_reverting_a_revert_lifts_the_ban(library):
    revert(library, revert(library, create(library)))
    assert (own_skills(library), library.reverted()) == (["run-tests"], [])


def test_a_reverted_patch_bans_itself_but_not_other_patches_to_its_line(library):
    create(library)
    revert(library, patch(library, "pytest -p", "pytest --forked -p"))
    with pytest.raises(NightdeskError, match="reverted"):
        patch(library, "with `pytest", "with `pytest --forked")
    assert patch(library, "pytest -p", "pytest -q -p").commit


def test_a_corrected_number_is_a_new_lesson(library):
    revert(library, remember(library, "The development server of this project listens on port 8080"))
    assert remember(library, "The development server of this project listens on port 9090").commit


def test_reverting_one_memory_entry_keeps_its_neighbours(library, places):
    first, second, _ = (remember(library, fact) for fact in ("Use tabs", "Ship on Friday", "Ask Sam"))
    revert(library, second), revert(library, first)
    assert (places.store / "MEMORY.md").read_text() == "- Ask Sam\n"


def test_a_revert_that_would_lose_later_work_is_refused(library):
    first = create(library)
    patch(library, "small", "tiny")
    with pytest.raises(NightdeskError, match="later changes"):
        revert(library, first)
    for _ in range(2):
        actions.revert(library.store, actions.latest_change(library.store, "run-tests"))
    assert own_skills(library) == []


@pytest.mark.parametrize("kind", ["written", "pinned", "hub"])
def test_a_background_change_to_a_persons_skill_is_a_proposal(library, places, kind):
    if kind == "written":
        write_skill(places.store / "skills", "run-tests")
    else:
        create(library)
        library.store.change(Provenance("user", kind), lambda d: edits.set_marker(d, "run-tests", kind, True))
    assert patch(library, "small.", "small.\nName them well.").proposal
    assert patch(library, "small.", "small.\nName them well.").proposal
    assert "Name them" not in library.get("run-tests").body
    assert not patch(library, "Run the suite", "Run all", origin="agent").proposal
    (proposal,) = actions.proposals(library.store)
    actions.accept(library.store, proposal)
    assert library.get("run-tests").body == BODY.replace("the suite", "all") + "Name them well."
    assert actions.proposals(library.store) == [] and authors(places.store)[-1] == "user"


def test_a_rejected_proposal_is_not_made_again(library, places):
    write_skill(places.store / "skills", "run-tests")

    def archive():
        return library.store.change(Provenance("curator", "unused"), lambda d: edits.archive(d, "run-tests"))

    assert archive().proposal
    actions.reject(library.store, *actions.proposals(library.store))
    with pytest.raises(NightdeskError, match="rejected"):
        archive()
    assert own_skills(library) == ["run-tests"] and actions.proposals(library.store) == []


def test_lines_written_by_hand_are_a_persons_even_among_the_agents(library, places):
    remember(library, "Use tabs")
    with (places.store / "MEMORY.md").open("a") as file:
        file.write("- Ship on Friday\n")
    assert remember(library, "Ship on Monday", drop="Friday").proposal
    assert not remember(library, "Use spaces", drop="tabs").proposal
    assert (places.store / "MEMORY.md").read_text() == "- Ship on Friday\n- Use spaces\n"


def test_archiving_keeps_every_file_and_the_owner(library, places):
    create(library)
    script = places.store / "skills/run-tests/run.sh"
    script.write_text("pytest\n")
    script.chmod(0o755)
    library.store.change(Provenance("agent", "unused"), lambda draft: edits.archive(draft, "run-tests"))
    assert own_skills(library) == [] and not script.parent.exists()
    with pytest.raises(NightdeskError, match="archived"):
        create(library)
    actions.restore_skill(library.stores(), "run-tests")
    assert library.get("run-tests").owner == "agent" and script.stat().st_mode & 0o100


def test_a_skill_written_by_hand_is_the_users_whatever_had_its_name_before(library, places):
    create(library)
    library.get("run-tests").path.unlink()
    library.store.commit_hand_edits()
    write_skill(places.store / "skills", "run-tests", "My way.")
    assert patch(library, "My way.", "My way.\nAnd more.").proposal


def test_a_conflict_from_a_plain_git_revert_reaches_no_prompt_and_no_commit(library, places):
    create(library), patch(library, "small", "tiny"), patch(library, "tiny", "minute")
    assert (
        subprocess.run(["git", "revert", "-n", "HEAD~"], cwd=places.store, capture_output=True).returncode
        == 1
    )
    assert own_skills(library) == [] and "conflict" in library.problems()[0].message
    with pytest.raises(NightdeskError, match="revert"):
        remember(library, "Use tabs")
    git(places.store, "revert", "--abort")
    assert own_skills(library) == ["run-tests"]


def test_a_persons_skill_is_theirs_however_its_file_is_spelt(library, places):
    file = write_skill(places.store / "skills", "run-tests")
    file.rename(file.with_name("skill.md"))
    assert patch(library, "Keep the", "Start the database.\nKeep the").proposal


def test_a_new_skill_cannot_hide_a_folder_of_skills(library, places):
    write_skill(places.store / "skills/testing", "unit")
    with pytest.raises(NightdeskError, match="holds other skills"):
        create(library, "testing", origin="agent")
    assert own_skills(library) == ["unit"]


def test_a_restored_skill_is_known_by_its_move_however_long_ago(library):
    store = library.store
    assert not actions.was_restored(store, "run-tests")
    for name in ("run-tests", "run"):
        create(library, name, reason="restored from the archive")
        store.change(Provenance("curator", "unused"), lambda draft, name=name: edits.archive(draft, name))
    assert not actions.was_restored(store, "run-tests")
    store.change(Provenance("user", "wanted"), lambda draft: edits.unarchive(draft, "run-tests"))
    for number in range(21):
        store.change(
            Provenance("user", "a note"),
            lambda draft, text=str(number): edits.write_file(draft, "run-tests", "notes.md", text),
        )
    assert actions.was_restored(store, "run-tests") and not actions.was_restored(store, "run")
