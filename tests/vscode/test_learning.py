import json
import shutil
import sys
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.learning import write_skill
from tools.drivers.code_server import PROJECT
from tools.drivers.commands import git
from tools.scripted.model import Say
from tools.scripted.scripts import CHECK, LESSON, call, hard_work

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]


def subjects(code):
    return git(code.root / ".nightdesk", "log", "--format=%s")


@contextmanager
def unanswered_refresh(code):
    (server,) = code.servers()
    server.suspend()
    try:
        code.command("Nightdesk: Refresh Skills")
        expect(code.page.locator(".sidebar .pane .monaco-progress-container.active")).to_be_visible()
        yield
    finally:
        server.resume()


def test_a_lesson_shows_its_diff_and_evidence_and_is_reverted(code):
    code.script(*hard_work(), review=[call("skill_manage", **LESSON)])
    code.say("Does calc.py compile?")
    code.card.get_by_role("button", name="Allow", exact=True).click()
    lesson = code.chat.locator(".lesson").first
    expect(lesson).to_contain_text("skill(check-syntax)")
    expect(code.row("check-syntax")).to_contain_text("on probation")

    code.row("check-syntax").locator(".monaco-tl-twistie").click()
    code.row("review · ").click()
    expect(code.page.locator(".monaco-diff-editor")).to_contain_text("after each change")
    code.tab("check-syntax (").dblclick()  # or the next file would take its place
    code.editor_action("Open the Conversation").click()
    expect(code.editor).to_contain_text(CHECK)

    expect(code.tab("check-syntax (")).to_have_count(1)
    lesson.get_by_role("button", name="Revert").click()
    expect(code.tab("check-syntax (")).to_have_count(0)
    expect(lesson).to_contain_text("Reverted")
    expect(code.row("check-syntax")).to_have_count(0)
    assert not (code.root / ".nightdesk/skills/check-syntax").exists()


def test_a_renamed_function_flags_its_skill_and_the_fix_is_a_commit(code):
    source = code.root / "prices.py"
    source.write_text("def round_price(amount):\n    return round(amount, 2)\n")
    content = "Round money with `round_price` in `prices.py`, and nowhere else.\n"
    rule = "Always round money with round_price."
    lesson = {
        "name": "round-money",
        "description": "Use when rounding money.",
        "content": content,
        "evidence": rule,
    }
    code.script(Say("Noted."), review=[call("skill_manage", **LESSON | lesson)])
    code.say(rule)
    code.replied("Noted.")
    code.command("Nightdesk: Review Now")
    expect(code.chat.locator(".lesson")).to_contain_text("round-money")

    code.open("prices.py")
    code.page.locator(".codelens-decoration a", has_text="round-money").click()
    expect(code.editor).to_contain_text("and nowhere else")
    code.open("prices.py")
    code.keys.press("Shift+End")
    code.keys.insert_text("def round_amount(amount):")
    code.keys.press("Control+s")
    expect(code.row("round-money")).to_contain_text("1 broken reference")
    code.row("round-money").locator(".label-name").click()
    expect(code.page.locator(".squiggly-warning").first).to_be_attached()
    code.editor.click()
    code.quick_fix("Change round_price to round_amount")

    expect(code.editor).to_contain_text("`round_amount`")
    expect(code.page.locator(".squiggly-warning")).to_have_count(0)
    code.command("Nightdesk: Show Skill History")
    code.option("round_amount").click()
    expect(code.page.locator(".monaco-diff-editor")).to_contain_text("round_amount")
    assert "round_amount" in subjects(code).splitlines()[0]


def test_a_change_to_the_users_own_skill_is_a_proposal_told_of_by_a_notice(code):
    file = write_skill(code.root / ".nightdesk/skills", "releasing", "Tag the release on main.\n")
    rule = "We tag the release on the stable branch, never on main."
    patch = {"name": "releasing", "old": "on main", "new": "on the stable branch", "evidence": rule}
    patch = call("skill_manage", action="patch", reason="[tag](command:workbench.action.quit)", **patch)
    code.script(Say("Noted."), review=[call("skill_view", name="releasing"), patch])
    code.say(rule)
    code.replied("Noted.")
    # The chat is out of sight by the time that the review answers.
    script, hidden = code.model.script, threading.Event()
    code.model.script = lambda seen: hidden.wait(60) and script(seen)
    code.command("Nightdesk: Review Now")
    expect(code.status).to_contain_text("reviewing")
    code.command("View: Show Explorer")
    expect(code.message).to_be_hidden()
    hidden.set()

    notice = code.toast("Nightdesk proposes")
    expect(notice).to_contain_text("(command:")
    notice.get_by_role("button", name="View", exact=True).click()
    expect(code.page.locator(".monaco-diff-editor")).to_contain_text("stable branch")
    assert "stable" not in file.read_text()
    code.editor_action("Accept Proposal").click()
    code.until(lambda: "stable" in file.read_text())
    code.go_to_chat()


def test_a_skill_is_read_installed_pinned_and_synced(code):
    write_skill(code.scratch / "hub", "tidy-imports", "".join(f"Rule {n}.\n" for n in range(20)))
    git(code.scratch, "init", "-q", "--bare", "origin.git")

    code.command("Nightdesk: Install Skill")
    code.answer("A git URL", str(code.scratch / "hub"))
    expect(code.editor).to_contain_text("Rule 3.")
    code.card.get_by_role("button", name="Yes").click()
    expect(code.row("tidy-imports")).to_be_visible()
    with unanswered_refresh(code):
        code.row("tidy-imports").hover()
        code.row("tidy-imports").get_by_label("Pin Skill").click()
    expect(code.row("tidy-imports")).to_contain_text("pinned")

    def sync():
        code.command("Nightdesk: Sync Skills")
        code.toast("no remote named origin").get_by_role("button", name="Name a Remote").click()
        code.answer("Name a Remote", str(code.scratch / "origin.git"))

    sync()
    code.card.filter(has_text="Push").get_by_role("button", name="Yes").click()
    expect(code.toast("In step with")).to_be_visible()
    assert "tidy-imports" in git(code.scratch / "origin.git", "ls-tree", "-r", "nightdesk")

    store = code.root / ".nightdesk"
    git(store, "commit", "--allow-empty", "-qm", f"As in {code.scratch}/diary.txt")
    sync()
    refusal = code.toast("Mend the files")
    expect(refusal).to_contain_text("a path in your home folder")
    expect(refusal).not_to_contain_text("--")
    code.photograph("sync-refused")
    write_skill(store / "skills", "tidy-more")
    refusal.get_by_role("button", name="Sync Without the History").click()
    code.card.filter(has_text="Push").get_by_role("button", name="Yes").click()
    code.until(lambda: "tidy-more" in git(code.scratch / "origin.git", "ls-tree", "-r", "nightdesk"))
    assert "diary" not in git(code.scratch / "origin.git", "log", "nightdesk")


def test_a_skill_is_found_updated_and_promoted_and_a_change_of_several_files_is_read(code):
    file = write_skill(code.scratch / "hub", "brew-tea", "Steep it for long.\n", "Use to brew tea.")
    (file.parent / "references").mkdir()
    (file.parent / "references/water.md").write_text("Soft water is best.\n")
    yes = code.card.get_by_role("button", name="Yes")

    code.command("Nightdesk: Search Skill Repositories")
    code.answer("Search Skill Repositories", "tea")
    code.option("brew-tea").click()
    yes.click()
    expect(code.toast("brew-tea is installed")).to_be_visible()
    code.command("Nightdesk: Show Skill History")
    code.option("brew-tea").click()
    expect(code.page.locator(".multiDiffEditor")).to_contain_text("Steep it for long.")
    expect(code.page.locator(".multiDiffEditor")).to_contain_text("water.md")

    file.write_text(file.read_text().replace("for long", "briefly"))
    code.command("Nightdesk: Update Installed Skills")
    yes.click()
    expect(code.toast("brew-tea is updated")).to_be_visible()
    code.command("Nightdesk: Use Skill in Every Workspace")
    code.option("brew-tea").click()
    yes.click()
    expect(code.toast("brew-tea is promoted")).to_be_visible()
    assert "briefly" in (code.scratch / "home/user/skills/brew-tea/SKILL.md").read_text()


def test_a_proposal_of_several_files_is_rejected_and_an_archived_skill_is_restored(code):
    file = write_skill(code.root / ".nightdesk/skills", "old-way", "Deploy by hand.\n")
    rule = "We never deploy by hand any more."
    archive = call("skill_manage", action="archive", name="old-way", reason="it is outdated", evidence=rule)
    code.script(Say("Noted."), review=[call("skill_view", name="old-way"), archive])
    code.say(rule)
    code.replied("Noted.")
    code.command("Nightdesk: Review Now")
    expect(code.chat.locator(".lesson")).to_contain_text("It waits for you because")
    code.photograph("proposal")
    code.chat.locator(".lesson").get_by_role("button", name="View").click()
    expect(code.page.locator(".multiDiffEditor")).to_contain_text("Deploy by hand.")
    # As VS Code's own language `skill`, each empty side would be an entry in Problems, and stay there.
    expect(code.page.locator('.multiDiffEditor [data-mode-id="markdown"]').first).to_be_attached()
    expect(code.page.locator('.multiDiffEditor [data-mode-id="skill"]')).to_have_count(0)
    code.editor_action("Reject Proposal").click()
    expect(code.chat.locator(".lesson")).to_contain_text("Rejected")
    expect(code.tab("(proposed)")).to_have_count(0)
    assert file.exists()

    write_skill(code.root / ".nightdesk/archive", "older-way")
    code.command("Nightdesk: Refresh Skills")
    code.page.get_by_role("button", name="Chat Section").click()  # The view draws only the rows that fit.
    code.row("Archived").click()
    code.row("older-way").hover()
    code.row("older-way").get_by_label("Restore Skill").click()
    code.until((code.root / ".nightdesk/skills/older-way/SKILL.md").exists)
    code.go_to_chat()


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
def test_a_trial_runs_and_its_verdict_shows(code):
    write_skill(code.root / ".nightdesk/skills", "a-tip", "The tip.\n")
    tasks = [{"prompt": f"Create done{n}", "check": f"test -f done{n}"} for n in range(5)]
    (code.root / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))

    def works_only_with_the_tip(seen):
        if seen.results or "The tip." not in seen.last_user:
            return Say("Finished.")
        return call("write_file", path=seen.last_user.split()[1], content="")

    code.model.script = works_only_with_the_tip
    code.command("Nightdesk: Run Skill Trial")
    code.option("a-tip").click()
    code.option("tasks.jsonl").click()
    expect(code.card).to_contain_text("test -f done0")
    code.card.get_by_role("button", name="Yes").click()
    expect(code.toast("a-tip: helps")).to_contain_text("100% pass with it, 0% without")
    expect(code.row("a-tip")).to_contain_text("trial: helps")


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
def test_a_trial_too_small_to_tell_says_so_and_a_pinned_skill_evolves_into_a_proposal(code):
    file = write_skill(code.root / ".nightdesk/skills", "a-weak-tip", "The tip.\n")
    tasks = [{"prompt": f"Create made{n}", "check": f"test -f made{n}"} for n in range(4)]
    (code.root / "few.jsonl").write_text("\n".join(map(json.dumps, tasks)))

    def works_only_with_a_better_tip(seen):
        if not seen.tools:
            return Say("Say more.\n```\nBetter tip.\n```")
        if seen.results or "Better tip." not in seen.last_user:
            return Say("Finished.")
        return call("write_file", path=seen.last_user.split()[1], content="")

    def run(title):
        code.command(f"Nightdesk: {title}")
        code.option("a-weak-tip").click()
        code.option("few.jsonl").click()
        code.card.get_by_role("button", name="Yes").click()

    code.model.script = works_only_with_a_better_tip
    run("Run Skill Trial")
    expect(code.toast("a-weak-tip: not enough evidence")).to_contain_text("It takes at least")
    code.command("Nightdesk: Pin Skill")
    code.option("a-weak-tip").click()
    code.until(lambda: "pinned" in subjects(code).splitlines()[0])
    run("Evolve Skill")
    expect(code.tab("Evolved a-weak-tip")).to_be_visible()
    expect(code.report.locator("svg").first).to_be_visible()
    assert "Better tip." not in file.read_text()
    proposal = code.row("skill(a-weak-tip)")
    expect(proposal).to_be_visible()
    with unanswered_refresh(code):
        proposal.hover()
        proposal.get_by_label("Accept Proposal").click()
    code.until(lambda: "Better tip." in file.read_text())


def test_evolve_offers_its_report_when_cancelled_and_opens_it_at_the_end(code):
    shutil.copytree(PROJECT / "examples/regex", code.root / "regex")
    code.model.script = lambda seen: Say("Thinking", stall=300)
    asked = len(code.model.requests)
    code.command("Nightdesk: Evolve from a Spec")
    code.option("spec.toml").click()
    code.until(lambda: code.model.requests[asked:])
    expect(code.status).to_contain_text("busy")
    code.toast("Evolving").get_by_role("button", name="Cancel").click()
    code.toast("resume").get_by_role("button", name="Open Report").click()
    expect(code.report.locator("svg").first).to_be_visible()
    code.photograph("evolve-cancelled")
    code.command("View: Close All Editors")

    code.script(*[Say(f"A change.\n```\n\\d+\\.\\d+\\.\\d+x{{0,{n}}}\n```") for n in range(1, 99)])
    code.command("Nightdesk: Evolve from a Spec")
    code.option("spec.toml").click()
    expect(code.tab("Evolved regex/spec.toml")).to_be_visible()
    expect(code.report.locator("svg").first).to_be_visible()
