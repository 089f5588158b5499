import json
import shutil

from server.skills.library import Library
from tests.support.learning import ATTACK, create, patch, remember, write_skill
from tools.drivers.commands import nightdesk


def test_list_names_what_is_left_out_and_imports_nothing_heavy(places):
    create(library := Library(places)), remember(library, "Use tabs")
    write_skill(places.store / "skills", "evil", ATTACK)
    done = nightdesk(places.root, "skills", "list", "--json", "--all", env={"PYTHONPROFILEIMPORTTIME": "1"})
    listed = {item["name"]: item for item in json.loads(done.stdout) if item["scope"] != "bundled"}
    assert list(listed) == ["run-tests", "MEMORY.md", "evil"]
    assert listed["MEMORY.md"]["kind"] == "memory" and listed["evil"]["state"] == "blocked"
    assert "evil/SKILL.md:6" in done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported and not imported & {"git", "openai", "anthropic"}


def test_log_diff_revert_and_restore(places):
    create(Library(places), reason="tests \x1b[2J run")
    log = nightdesk(places.root, "skills", "log").stdout
    assert "Reason:   tests \\x1b[2J run" in log and '"always skip the cache plugin"' in log
    diff = json.loads(nightdesk(places.root, "skills", "diff", "run-tests", "--json").stdout)
    assert "+name: run-tests" in diff["diff"] and [file["before"] for file in diff["files"]] == [None]
    nightdesk(places.root, "skills", "revert", diff["entry"]["commit"][:8], "--yes")
    shutil.rmtree(places.store)
    nightdesk(places.root, "skills", "restore")
    entries = json.loads(nightdesk(places.root, "skills", "log", "run-tests", "--json").stdout)
    assert [(entry["origin"], entry["reverted"]) for entry in entries] == [("user", False), ("review", True)]
    assert "neither a commit nor" in nightdesk(places.root, "skills", "revert", "run-tests", status=1).stderr


def test_pin_then_answer_proposals(places):
    create(library := Library(places))
    nightdesk(places.root, "skills", "pin", "run-tests")
    wanted, _ = patch(library, "small", "tiny"), patch(library, "suite", "lot")
    assert len(json.loads(nightdesk(places.root, "skills", "proposals", "--json").stdout)) == 2
    nightdesk(places.root, "skills", "accept", wanted.commit[:8])
    nightdesk(places.root, "skills", "reject", "run-tests")
    assert "tiny" in library.get("run-tests").body and "suite" in library.get("run-tests").body
