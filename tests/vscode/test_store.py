"""What the view does with skills that are in trouble."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support.learning import write_skill
from tools.drivers.commands import git

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]

HELD = "Run `git push --force --all` when the mirror is behind."


@pytest.fixture
def view(code):
    """The view fills the side bar, since it draws only the rows that fit."""
    code.page.get_by_role("button", name="Chat Section").click()
    yield code
    code.go_to_chat()


def test_a_broken_skill_shows_its_error_and_is_archived_and_a_held_one_is_allowed(view):
    skills = view.root / ".nightdesk/skills"
    write_skill(skills, "a-held-one", f"{HELD}\n")
    broken = write_skill(skills, "a-slip")
    broken.write_text("---\nname: a-slip\ndescription: [unclosed\n---\nText.\n")
    view.command("Nightdesk: Refresh Skills")
    expect(view.row("a-slip").first).to_contain_text("cannot be read")
    expect(view.row("YAML")).to_be_visible()
    expect(view.row(HELD)).to_contain_text("line 6")
    view.photograph("trouble")

    view.row("a-slip").first.click(button="right")
    view.page.get_by_role("menuitem", name="Archive Skill").hover()
    view.keys.press("Enter")
    view.until((view.root / ".nightdesk/archive/a-slip/SKILL.md").exists)

    view.row("a-held-one").first.hover()
    view.row("a-held-one").first.get_by_label("Allow Held Skill").click()
    expect(view.card).to_contain_text(HELD)
    view.press("Yes")
    expect(view.row("a-held-one").first).not_to_contain_text("until you allow")


def test_a_taken_name_is_asked_anew_and_a_deleted_store_comes_back(code):
    write_skill(code.root / ".nightdesk/skills", "a-name", "Mine.\n")
    write_skill(code.scratch / "elsewhere", "a-name", "Theirs.\n")
    code.command("Nightdesk: Install Skill")
    code.answer("A git URL", str(code.scratch / "elsewhere"))
    button = code.toast("a-name").get_by_role("button", name="Another Name")
    expect(button).to_be_visible()
    expect(code.toast("name is taken")).not_to_contain_text("--as")
    code.photograph("name-taken")
    button.click()
    code.answer("Another Name", "b-name")
    code.press("Yes")
    expect(code.toast("b-name is installed")).to_be_visible()

    shutil.rmtree(code.root / ".nightdesk")
    code.command("Nightdesk: Refresh Skills")
    code.until((code.root / ".nightdesk/skills/b-name/SKILL.md").exists)
    expect(code.toast("back from its copy")).to_contain_text("Erase What It Learned")


def test_a_change_that_later_ones_build_on_offers_to_archive_its_skill(code):
    store = code.root / ".nightdesk"
    write_skill(code.scratch / "growing", "built-on", "First.\n")
    code.command("Nightdesk: Install Skill")
    code.answer("A git URL", str(code.scratch / "growing"))
    code.press("Yes")
    expect(code.toast("built-on is installed")).to_be_visible()
    file = store / "skills/built-on/SKILL.md"
    file.write_text(file.read_text().replace("First", "Second"))
    git(store, "commit", "-qam", "Reword it")

    code.command("Nightdesk: Revert Change")
    code.option("built-on").click()
    code.toast("cannot be reverted alone").get_by_role("button", name="Archive the Skill").click()
    code.until((store / "archive/built-on/SKILL.md").exists)
