import json
import shutil
import sys

import pytest

from server.evolve.trials.paired import caveat
from tests.support.learning import write_skill
from tests.support.transcripts import commit_all, table_changes
from tools.drivers.commands import git
from tools.drivers.neovim import REPOSITORY
from tools.scripted.model import Say
from tools.scripted.scripts import CHECK, LESSON, by_role, call


def test_a_renamed_function_is_flagged_in_the_skill_and_fixed_in_one_commit(start, model, workspace):
    (workspace / "calc.py").write_text("def add_prices(a, b):\n    return a + b\n")
    lesson = LESSON | {"content": f"Run `{CHECK}` after changing `add_prices`.\n"}
    model.script = by_role([call("shell", command=CHECK)], [call("skill_manage", **lesson)])
    nvim = start("calc.py")
    nvim.command("Nightdesk ask Check it")
    nvim.allow(CHECK)
    nvim.rests("Done.")
    nvim.command("Nightdesk review")
    nvim.rests("Learned")

    def hover():
        nvim.run("vim.fn.cursor(1, 6) vim.lsp.buf.hover({ focusable = false })")
        window = nvim.lua("vim.b.lsp_floating_preview")
        return window and nvim.lua("vim.fn.getbufline(vim.fn.winbufnr(...), 1, '$')", window)

    assert "check-syntax" in "".join(nvim.until(hover))
    nvim.command("%s/add_prices/sum_prices/ | write")
    nvim.command("edit .nightdesk/skills/check-syntax/SKILL.md")
    (stale,) = nvim.wait("vim.diagnostic.get(0)")
    assert "sum_prices" in stale["message"]
    assert nvim.lua("#vim.lsp.get_clients()") == 1

    nvim.run("vim.ui.select = function(items, _, choose) choose(items[1]) end")
    nvim.keys("]dgra")
    nvim.sees("`sum_prices`", "SKILL.md")
    nvim.wait("#vim.diagnostic.get(0) == 0 and not vim.bo.modified")
    assert "+Run" in git(workspace / ".nightdesk", "log", "-1", "-p", "-Ssum_prices", "--", "skills")
    nvim.command("Nightdesk log check-syntax")
    nvim.sees(git(workspace / ".nightdesk", "rev-parse", "HEAD")[:7], "list")


def test_a_proposal_is_accepted_and_a_skill_pinned_from_the_lists(start, model, workspace):
    skill = write_skill(workspace / ".nightdesk/skills", "by-hand", "Check the syntax of calc.py by eye.\n")
    change = {"action": "patch", "name": "by-hand", "old": "by eye", "new": f"with `{CHECK}`"}
    review = [
        call("skill_view", name="by-hand"),
        call("skill_manage", **change, reason="Safer.", evidence=CHECK),
    ]
    model.script = by_role([call("shell", command=CHECK)], review)
    nvim = start(str(skill))
    nvim.wait("#vim.lsp.get_clients({ bufnr = 0 }) == 1")  # unasked, since the project has a store
    nvim.command("Nightdesk ask Check the syntax")
    nvim.allow(CHECK)
    nvim.rests("Done.")
    nvim.command("Nightdesk review")
    nvim.told("proposes")
    nvim.command("Nightdesk log")
    nvim.sees("proposed", "list")
    why = nvim.text("list").splitlines()[0].rpartition(" (")[2].removesuffix(")")
    nvim.keys("<CR>")
    nvim.sees(f"Only proposed: {why}", "commit")
    nvim.keys("q")
    nvim.keys("a")
    nvim.sees(CHECK, "SKILL.md")

    nvim.command("Nightdesk skills")
    nvim.sees("Use to test.", "list")
    nvim.keys("gg0")
    nvim.lua("vim.fn.search('^by-hand', 'c')")
    nvim.keys("p")
    nvim.sees("pinned", "list")
    nvim.keys("p")
    nvim.until(lambda: "pinned" not in nvim.text("list"))
    nvim.keys("x")
    nvim.sees("archived", "list")
    for line, outcome in [("curate --dry-run", "Nothing to change."), ("compact", "compact")]:
        nvim.command(f"Nightdesk {line}")
        nvim.rests(outcome)
    nvim.command("Nightdesk usage")
    nvim.told("\nreview")


def test_a_held_lesson_shows_its_line_and_is_allowed_from_the_list(start, model, workspace):
    line = "Run `git push --force --all` when the mirror is behind."
    (workspace / ".nightdesk").mkdir()
    (workspace / ".nightdesk/MEMORY.md").write_text(f"- A plain fact\n- {line}\n")
    nvim = start()
    nvim.command("Nightdesk skills")
    nvim.sees(line, "list")
    nvim.lua("vim.fn.search('^MEMORY.*held.*line 2', 'c')")
    nvim.keys("a")
    nvim.asked(line)
    nvim.keys("ga")
    nvim.until(lambda: "held" not in nvim.text("list"))
    nvim.command("Nightdesk ask Hello")
    nvim.rests("Done.")
    assert line.encode() in model.requests[0].raw


def test_learn_says_what_it_found_and_asks_before_it_calls_the_model(start, model, workspace):
    commit_all(workspace, table_changes("units", range(9)))
    nvim = start()
    nvim.command("Nightdesk learn --no-history")
    nvim.rests("nothing new")
    nvim.command("Nightdesk learn --no-sessions --max-cost 2")
    nvim.asked("9 commits to units.py")
    assert "$2.00" in nvim.text("chat") and not model.requests
    nvim.command("Nightdesk allow")
    nvim.rests("Saved 0 lessons")
    assert "units.py" in model.requests[0].last_user


def test_install_then_sync(start, workspace, tmp_path):
    write_skill(tmp_path / "their skills", "greet", "Say hello first.\n")
    git(tmp_path, "init", "-q", "--bare", "origin.git")
    git(workspace, "remote", "add", "origin", str(tmp_path / "origin.git"))
    nvim = start()
    install = 'Nightdesk skills install "../their skills" --as welcome'
    nvim.command(install)
    nvim.asked("Say hello first.")
    nvim.command("Nightdesk cancel")
    nvim.rests("withdrawn")
    assert not (workspace / ".nightdesk/skills/welcome").exists()

    nvim.command(install)
    nvim.allow("Say hello first.")
    nvim.rests("✓ skills.install")
    nvim.command("Nightdesk skills sync --branch=team")
    nvim.allow("origin.git")
    nvim.rests("✓ skills.sync")
    assert "Say hello first." in git(tmp_path / "origin.git", "show", "team:skills/welcome/SKILL.md")


def test_search_install_update_and_promote(start, workspace, home, tmp_path):
    source = tmp_path / "their skills"
    write_skill(source, "greet", "Say hello first.\n")
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        git(source, *step)
    nvim = start()
    nvim.run("vim.g.nightdesk = { settings = { hub = { repositories = { ... } } } }", source.as_uri())
    nvim.command("Nightdesk skills search greet --limit 3")
    nvim.rests("**greet**")
    (install,) = [line for line in nvim.text("chat").splitlines() if line.startswith(":Nightdesk")]
    nvim.command(install)
    nvim.allow("Say hello first.")
    nvim.rests("✓ skills.install")

    write_skill(source, "greet", "Wave first.\n")
    git(source, "commit", "-qam", "Wave")
    nvim.command("Nightdesk log")
    nvim.sees("greet", "list")
    row = nvim.lua("vim.api.nvim_get_current_line()")
    nvim.command("Nightdesk skills update")
    nvim.allow("+Wave first.")
    nvim.rests("✓ skills.update")
    nvim.until(lambda: not nvim.text("list").startswith(row[:7]))
    assert nvim.lua("vim.api.nvim_get_current_line()").startswith(row[:7])
    nvim.command("Nightdesk skills promote greet")
    nvim.allow("greet")
    nvim.rests("✓ skills.promote")
    assert "Wave first." in (home / "user/skills/greet/SKILL.md").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
def test_a_trial_and_an_evolution_show_their_verdicts(start, model, workspace):
    write_skill(workspace / ".nightdesk/skills", "tip", "The tip.\n")
    (workspace / "tasks.jsonl").write_text(json.dumps({"prompt": "Idle", "check": "test -f done"}))
    shutil.copytree(REPOSITORY / "examples/regex", workspace / "regex")
    nvim = start()
    nvim.command("Nightdesk trial tip --tasks tasks.jsonl --max-calls=20")
    nvim.allow("test -f done")
    nvim.rests("tip: not enough evidence")
    assert caveat(1) in nvim.text("chat").partition("tip: not enough evidence")[2]
    nvim.command("Nightdesk skills")
    nvim.sees("trial: not enough evidence", "list")

    model.script = [Say("```\n(\\d+\\.\\d+\\.\\d+)\n```")]
    nvim.command("Nightdesk evolve regex/spec.toml --children 1")
    nvim.rests("Report: ")
    assert "holdout" in nvim.text("chat")
