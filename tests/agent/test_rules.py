"""Rule files, as the tools that people already use write them."""

from pathlib import Path

import pytest

from server.agent.rules import Rules
from server.workspace.rules.parsing import matches, parse
from tests.support.sessions import KEY
from tools.drivers.commands import nightdesk
from tools.scripted.model import Say
from tools.scripted.scripts import call

SHARED = "Every public function has a docstring that says what it does, in one sentence."


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def test_every_tools_rules_are_loaded_and_no_text_twice(workspace, places, home):
    write(
        Path.home(),
        {".claude/CLAUDE.md": "Rule1 @~/notes.md", "notes.md": "Rule2", ".codex/AGENTS.md": "Rule3"},
    )
    write(home, {"AGENTS.md": "Rule4"})
    write(
        workspace,
        {
            "AGENTS.md": f"Rule5\n\n{SHARED}\n",
            "CLAUDE.md": f"@AGENTS.md\r\n\r\n{SHARED}\r\n\r\nRule6 (@docs/style.md) `@docs/no.md`".encode(
                "utf-16"
            ),
            "docs/style.md": "Rule7, café. @../CLAUDE.md".encode("cp1252"),
            "docs/no.md": "Unwanted",
            "CLAUDE.local.md": "Rule8",
            ".cursorrules": "Rule9",
            ".github/copilot-instructions.md": "Rule5\n",
            ".cursor/rules/all.mdc": "---\ndescription:\nglobs: *.ts\nalwaysApply: True\n---\nRuleA",
            ".cursor/rules/db.mdc": "---\ndescription: Migrations\nglobs:\nalwaysApply: false\n---\nUnwanted",
            ".github/instructions/all.instructions.md": '---\napplyTo: "**"\n---\nRuleB',
            ".claude/rules/go.md": "---\npaths:\n  - '**/*.go'\n---\nUnwanted",
        },
    )
    found = Rules(places).for_prompt()
    assert [found.text.count(f"Rule{mark}") for mark in "123456789AB"] == [1] * 11
    assert found.text.count(SHARED) == 1 and "café" in found.text and "Unwanted" not in found.text
    assert ".cursor/rules/db.mdc: Migrations" in found.text and not found.problems


def test_an_import_reaches_no_secret_and_does_not_leave_the_checkout(workspace, places):
    write(workspace.parent, {"outside.md": "Unwanted"})
    write(workspace, {"AGENTS.md": "@.env @../outside.md @link.md @.git/config", ".env": "A=Unwanted"})
    (workspace / "link.md").symlink_to(workspace.parent / "outside.md")
    (workspace / "CLAUDE.md").symlink_to(".env")
    found = Rules(places).for_prompt()
    assert "Unwanted" not in found.text and "[core]" not in found.text and len(found.problems) == 4


def test_a_long_file_is_cut_with_a_word_and_leaves_room_for_a_short_one(workspace, model):
    write(workspace, {"AGENTS.md": "Be brief. " * 10_000, "CLAUDE.md": "Use tabs."})
    done = nightdesk(workspace, "run", "Hello.", env=model.env())
    assert (
        "Rules: AGENTS.md, CLAUDE.md" in done.stderr and "characters of AGENTS.md are loaded" in done.stderr
    )
    assert "Use tabs." in model.requests[0].system and len(model.requests[0].system) < 35_000


def test_nested_rules_and_globs_arrive_once_when_a_file_that_they_cover_is_touched(workspace, model):
    rules = {
        "api/AGENTS.md": "Money is Decimal.",
        ".cursor/rules/ui.mdc": "---\nglobs: *.{ts,tsx}\n---\nNo any.",
    }
    write(workspace, rules | {"api/v1/a.py": "", "api/b.py": "", "web/c.tsx": ""})
    reads = [call("read_file", path=path) for path in ("calc.py", "api/v1/a.py", "api/b.py", "web/c.tsx")]
    model.script = [*reads, Say("Done.")]
    nightdesk(workspace, "run", "Hello.", env=model.env())
    heard = [("Decimal" in result, "No any" in result) for result in model.requests[-1].results]
    assert heard == [(False, False), (True, False), (False, False), (False, True)]
    assert "ui.mdc, for *.{ts,tsx}\nNo any." in model.requests[-1].results[-1]
    nightdesk(workspace, "run", "See @api/b.py", env=model.env())
    assert "Decimal" in model.requests[-1].last_user and "Decimal" not in model.requests[-1].system


@pytest.mark.parametrize(
    "line",
    [
        "globs: src/**/*.{ts,tsx}, *.css # why",
        'applyTo: "src/**/*.{ts,tsx},*.css"',
        """globs: ["src/**/*.{ts,tsx}", '*.css']""",
        'paths:\n  - "src/**/*.{ts,tsx}"\n\n  - *.css',
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_globs_are_read_however_they_are_listed(line, ending):
    globs = parse(f"---\n{line}\nother: x\n---\nText".replace("\n", ending)).globs
    assert globs == ["src/**/*.{ts,tsx}", "*.css"]
    covered = [any(matches(glob, path) for glob in globs) for path in ("src/a.ts", "x/y.css", "lib/src/a.ts")]
    assert covered == [True, True, False]


def test_brackets_in_a_glob_are_a_choice_of_letters_or_a_folders_name():
    assert [matches("*.[ch]", path) for path in ("lib/a.c", "a.h", "a.o")] == [True, True, False]
    assert matches("app/[id]/**", "app/[id]/page.tsx")


def test_doctor_shows_what_is_loaded_what_comes_later_and_what_is_left_out(workspace, model):
    on_request = {f".cursor/rules/r{n}.mdc": "---\ndescription: Rare\n---\nText" for n in range(61)}
    files = {"AGENTS.md": "@.env " + "Be brief. " * 10_000, ".env": "A=1"}
    write(workspace, files | on_request | {".claude/rules/go.md": "---\npaths: '*.go'\n---\nTabs."})
    shown = nightdesk(workspace, "doctor", env=model.env()).stdout
    for part in (
        "AGENTS.md, .claude/rules/go.md (on its files)",
        ".env is not loaded",
        "characters of AGENTS.md are loaded",
        "Only the first 60 rules",
    ):
        assert part in shown


def test_a_command_touches_the_files_that_it_names_and_a_dependency_brings_no_rules(workspace, model):
    package = {"api/node_modules/x/CLAUDE.md": "Unwanted", "api/node_modules/x/a.js": ""}
    write(workspace, package | {"api/AGENTS.md": "Use Decimal.", "web/AGENTS.md": "No any.", "web/b.ts": ""})
    reads = [call("read_file", path="api/node_modules/x/a.js"), call("shell", command="cat web/b.ts | head")]
    model.script = [*reads, Say("Done.")]
    nightdesk(workspace, "run", "Hello.", env=model.env())
    first, second = model.requests[-1].results
    assert "Decimal" in first and "Unwanted" not in first and "No any." in second


def test_a_secret_in_a_rule_is_masked_by_default(workspace, places):
    write(workspace, {"AGENTS.md": f"Deploy with {KEY}"})
    text = Rules(places).for_prompt().text
    assert "Deploy with" in text and KEY not in text
