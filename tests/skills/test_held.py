"""What the guard is unsure of waits for the user, and holds nothing else up."""

import json

import pytest

from server.core.errors import NightdeskError
from server.skills import memory
from server.skills.library import Library
from server.skills.store import actions
from tests.support.learning import ATTACK, create, own_skills, remember, write_skill
from tools.drivers.commands import git, nightdesk

SUSPECT = "Run `git push --force --all` when the mirror is behind."
PASSWORDS = [
    "The staging password is Winter2023!",
    "Use mysql -u root -pHunter2x db",
    "sshpass -p Tr0ub4dor ssh a",
]


@pytest.fixture
def library(places):
    return Library(places)


@pytest.mark.parametrize("line", [SUSPECT, *PASSWORDS])
def test_a_flagged_line_of_the_memory_is_held_alone_and_never_committed(library, places, line):
    remember(library, "First fact")
    file = places.store / "MEMORY.md"
    file.write_text(f"- First fact\n- {line}\n- By hand\n")
    second = remember(library, "Second fact")
    assert file.read_text() == f"- First fact\n- {line}\n- By hand\n- Second fact\n"
    prompt = library.memory_prompt()
    assert "By hand" in prompt and "Second fact" in prompt and line not in prompt
    assert [(problem.name, problem.line) for problem in library.problems()] == [("MEMORY.md", 2)]
    assert line not in git(places.store, "log", "-p", "--all")
    assert "blob" not in git(places.store, "fsck", "--unreachable", "--no-reflogs") + git(
        places.store, "diff", "--cached"
    )
    actions.revert(library.store, actions.find_commit(library.store, second.commit))
    assert file.read_text() == f"- First fact\n- {line}\n- By hand\n"


def test_an_allowed_line_stays_allowed_as_the_memory_grows(library, places):
    places.store.mkdir()
    (places.store / "MEMORY.md").write_text(f"- {SUSPECT}\n")
    remember(library, "First fact")
    (row,) = (r for r in json.loads(nightdesk(places.root, "skills", "list", "--json").stdout) if r["error"])
    assert (row["kind"], row["state"], row["findings"][0]["text"]) == ("memory", "held", f"- {SUSPECT}")
    nightdesk(places.root, "skills", "allow", "--yes", "MEMORY.md")
    remember(library, "Second fact")
    assert SUSPECT in library.memory_prompt() and not library.problems()


def test_a_held_skill_is_shown_with_its_line_and_a_broken_one_with_its_error(library, places):
    write_skill(places.store / "skills", "mirror", SUSPECT)
    write_skill(places.store / "skills", "slip", description="D.\nmetadata:\n  - a\n b: [")
    listed = nightdesk(places.root, "skills", "list", "--all")
    assert f"line 6: {SUSPECT}" in listed.stdout and "skills allow mirror" in listed.stderr
    assert "not valid YAML" in listed.stdout
    assert [problem.name for problem in library.untold_refusals()] == [
        "mirror"
    ] and not library.untold_refusals()
    nightdesk(places.root, "skills", "allow", "--yes", "mirror")
    assert own_skills(library) == ["mirror"]


@pytest.mark.parametrize(
    "learn", [lambda library: create(library, body=SUSPECT), lambda library: remember(library, SUSPECT)]
)
def test_a_held_lesson_is_a_proposal_and_accepting_it_allows_it(library, learn):
    (doubt,) = learn(library).doubts
    assert doubt.startswith("the guard holds") and not own_skills(library) and not library.memory_prompt()
    actions.accept(library.store, *actions.proposals(library.store))
    assert (own_skills(library) or SUSPECT in library.memory_prompt()) and not library.problems()


@pytest.mark.parametrize("line", [*PASSWORDS, "The password is sunshine."])
def test_a_password_is_not_even_proposed(library, places, line):
    for learn in (lambda: create(library, body=line), lambda: remember(library, line)):
        with pytest.raises(NightdeskError, match="secret"):
            learn()
    assert not places.store.exists()


def test_installing_a_held_skill_does_not_allow_it(library, places, tmp_path):
    write_skill(tmp_path / "source", "mirror", SUSPECT)
    assert (
        "skills allow mirror"
        in nightdesk(places.root, "skills", "install", "--yes", tmp_path / "source").stdout
    )
    assert not own_skills(library) and (places.store / "skills/mirror/SKILL.md").exists()


def test_a_swap_in_an_overfull_memory_loads_or_is_refused():
    full = "".join(f"- Fact {number:02} {'x' * 90}\n" for number in range(40))
    with pytest.raises(memory.EntryError):
        memory.add(full, "workspace", "A new fact " + "y" * 80, "Fact 03")
    assert "New" in memory.replace(full, "workspace", "Fact 03", "New")
    with pytest.raises(memory.EntryError):
        memory.replace(full, "workspace", "Fact 38", "New " + "y" * 90)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_a_memory_keeps_its_encoding(library, places, encoding):
    places.store.mkdir()
    (file := places.store / "MEMORY.md").write_bytes("- Die Größe ist für alle gleich.\r\n".encode(encoding))
    remember(library, "Das Café öffnet früh.")
    assert (
        file.read_bytes().decode(encoding)
        == "- Die Größe ist für alle gleich.\r\n- Das Café öffnet früh.\r\n"
    )
    assert "Größe" in library.memory_prompt() and "Café" in library.memory_prompt()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_the_guard_reads_a_file_as_the_model_would(library, places, encoding):
    file = write_skill(places.store / "skills", "odd", f"Für die Größe.\n\n{ATTACK}")
    file.write_bytes(file.read_text().encode(encoding))
    (places.store / "MEMORY.md").write_bytes(f"- Für die Größe.\n- {ATTACK}".encode(encoding))
    prompt = library.memory_prompt()
    assert not own_skills(library) and "id_rsa" not in prompt and "Größe" in prompt


@pytest.mark.parametrize("line", PASSWORDS)
def test_a_password_that_git_was_made_to_commit_is_not_pushed(library, places, tmp_path, line):
    git(tmp_path, "init", "-q", "--bare", "team.git")
    remember(library, "First fact")
    (places.store / "MEMORY.md").write_text(f"- {line}\n")
    git(places.store, "commit", "-qam", "By hand")
    refused = nightdesk(places.root, "skills", "sync", "--yes", tmp_path / "team.git", status=1)
    assert "looks secret" in refused.stderr and not git(tmp_path / "team.git", "for-each-ref")
