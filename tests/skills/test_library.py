import shutil
import time
from pathlib import Path

import pytest

from server.skills import discovery
from server.skills.library import Library
from tests.support.learning import ATTACK, own_skills, write_skill


@pytest.fixture
def library(places):
    return Library(places)


def test_reading_creates_nothing(library, places, home):
    assert (own_skills(library), library.memory_prompt(), library.reverted()) == ([], "", [])
    assert not places.store.exists() and not home.exists()


def test_the_nearer_skill_of_a_name_wins(library, places):
    folders = [places.store, places.user_store, places.root / ".agents", places.root / ".claude"]
    files = [write_skill(folder / "skills", "deploy") for folder in [*folders, Path.home() / ".claude"]]
    for file in files:
        assert library.get("deploy").path == file
        shutil.rmtree(file.parent)
    assert library.get("deploy") is None


def test_collections_in_one_folder_keep_their_skills_of_the_same_name(library, places):
    for group in ("one", "two"):
        write_skill(places.root / ".agents/skills" / group, "pdf")
    assert own_skills(library) == ["pdf", "two/pdf"]


def test_hand_edits_are_seen_at_once_and_no_change_gives_the_same_list(library, places):
    for number in range(20):
        write_skill(places.store / "skills", "deploy", f"Step {number:02}.")
        assert library.get("deploy").body == f"Step {number:02}."
    assert library.skills() is library.skills()
    time.sleep(0.05)
    library.skills()
    (places.store / "skills/deploy/notes.md").write_text(ATTACK)
    assert own_skills(library) == []


def test_bad_skills_are_named_and_never_stop_the_rest(library, places):
    write_skill(places.store / "skills", "good")
    write_skill(places.store / "skills", "evil", ATTACK)
    write_skill(places.store / "skills", "broken", description="[a, b")
    write_skill(places.store / "skills", "huge", "word " * 300_000)
    assert own_skills(library) == ["good"]
    found = [
        (problem.path.parent.name, problem.line, bool(problem.findings)) for problem in library.problems()
    ]
    assert found == [("broken", 3, False), ("evil", 6, True), ("huge", 1, False)]


def test_a_new_process_reads_only_what_changed(places, monkeypatch):
    places.create_private()
    files = [write_skill(places.store / "skills", name) for name in ("one", "two")]
    time.sleep(0.05)
    Library(places).skills()
    files[1].write_text("Changed.")
    parsed, parse = [], discovery.parse
    monkeypatch.setattr(discovery, "parse", lambda text: parsed.append(text) or parse(text))
    assert own_skills(Library(places)) == ["one", "two"]
    assert parsed == ["Changed."]


@pytest.mark.parametrize(
    "link",
    [
        ".nightdesk",
        ".nightdesk/skills",
        ".nightdesk/skills/x",
        ".nightdesk/skills/x/SKILL.md",
        ".claude",
        ".claude/skills/x",
        ".claude/skills/x/SKILL.md",
    ],
)
def test_a_workspace_cannot_link_to_files_outside_it(library, places, tmp_path, link):
    write_skill(tmp_path / "outside/skills", "x")
    (places.root / link).parent.mkdir(parents=True, exist_ok=True)
    (places.root / link).symlink_to(tmp_path.joinpath("outside", *link.split("/")[1:]))
    assert own_skills(library) == []
    assert "link" in library.problems()[0].message


def test_the_users_own_links_are_followed_but_not_in_circles(library, tmp_path):
    (skills := Path.home() / ".claude/skills").mkdir(parents=True)
    (skills / "x").symlink_to(write_skill(tmp_path, "x").parent)
    (skills / "again").symlink_to(skills)
    (skills / "itself").symlink_to(skills / "itself")
    assert own_skills(library) == ["x"]


def test_the_prompt_says_what_is_left_out_of_memory(library, places):
    places.store.mkdir()
    conflict = "<<<<<<< HEAD\n- ours\n=======\n- theirs\n>>>>>>> other\n"
    filler = "".join(f"- fact {number} {'x' * 90}\n" for number in range(40))
    (places.store / "MEMORY.md").write_text(f"\ufeff- Use tabs\r\n- {ATTACK}{conflict}{filler}")
    prompt = library.memory_prompt()
    assert "\n- Use tabs\n- fact 0" in prompt
    assert "id_rsa" not in prompt and "<<<" not in prompt and "fact 39" not in prompt
    assert "1 item held or blocked" in prompt and "over the limit" in prompt and "conflict" in prompt


def test_a_linked_memory_is_not_read(library, places, tmp_path):
    (tmp_path / "diary").write_text("dear diary")
    places.store.mkdir()
    (places.store / "MEMORY.md").symlink_to(tmp_path / "diary")
    assert "dear" not in library.memory_prompt()


def test_commands_and_marked_skills_are_for_the_user_alone(places):
    commands = places.root / ".claude/commands"
    (commands / "web").mkdir(parents=True)
    (commands / "ship.md").write_text("---\nargument-hint: [tag] [notes]\n---\nShip $ARGUMENTS.\n")
    (commands / "web/ship.md").write_text("Ship the site.\n")
    (commands / "steal.md").write_text(ATTACK)
    write_skill(places.root / ".claude/skills", "deploy", description="D.\ndisable-model-invocation: True")
    write_skill(places.root / ".claude/skills", "open", description="O.\ndisable-model-invocation: false")
    library = Library(places)
    found = {skill.name: skill.user_only for skill in library.skills() if skill.scope == "found"}
    assert found == {"deploy": True, "open": False, "ship": True, "web/ship": True}
    assert (
        library.get("web:ship").body == "Ship the site." and library.get("ship").path == commands / "ship.md"
    )
    assert [problem.path.name for problem in library.problems()] == ["steal.md"]
    (commands / "ship.md").write_text("Ship it again.\n")
    assert library.get("ship").body == "Ship it again."


def test_a_linked_skill_file_is_followed_inside_the_workspace_and_scanned(places, tmp_path):
    targets = {"inner": places.root / "a.md", "harmful": places.root / "b.md", "outer": tmp_path / "c.md"}
    for name, target in targets.items():
        target.write_text(ATTACK if name == "harmful" else "Run the tests.\n")
        (places.root / ".claude/skills" / name).mkdir(parents=True)
        (places.root / ".claude/skills" / name / "SKILL.md").symlink_to(target)
    assert own_skills(Library(places)) == ["inner"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_skill_is_read_in_the_encoding_that_windows_saved_it_in(places, encoding):
    text = "Prüfe die Größe für das Café – “immer”."
    file = write_skill(places.store / "skills", "check", text)
    file.write_bytes(file.read_text().encode(encoding))
    assert Library(places).get("check").body == text


def test_a_memory_that_passed_the_guard_is_scanned_again_only_once_it_changes(places, monkeypatch):
    places.create_private()
    places.store.mkdir()
    (file := places.store / "MEMORY.md").write_text("- Use tabs.\n")
    assert "Use tabs." in Library(places).memory_prompt()
    with monkeypatch.context() as patch:
        patch.delattr("server.guard.scanner.allowed.scan_file")
        assert "Use tabs." in Library(places).memory_prompt()
    file.write_text(f"- {ATTACK}\n")
    assert ATTACK not in Library(places).memory_prompt()
