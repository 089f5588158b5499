"""Questions, and the steps that the chat offers."""

from tests.support.learning import write_skill
from tools.drivers.commands import git
from tools.scripted.model import Say
from tools.scripted.ollama import ScriptedOllama
from tools.scripted.scripts import call

NAMES = ["one.txt", "two.txt", "three.txt"]
WRITES = Say(calls=[("write_file", {"path": name, "content": f"In {name}\n"}) for name in NAMES])
BAR = "vim.wo[vim.fn.bufwinid('nightdesk://*/chat')].winbar"
NO_MODEL = {f"NIGHTDESK_{name}": "" for name in ("PROVIDER", "BASE_URL", "API_KEY", "MODEL")}


def written(workspace):
    return [name for name in NAMES if (workspace / name).exists()]


def test_the_edits_of_a_reply_are_one_question_that_is_answered_for_all(start, model, workspace):
    model.script = [WRITES]
    nvim = start()
    nvim.command("Nightdesk ask Go")
    nvim.asked("Edit 3 files")
    assert all(f"+In {name}" in nvim.text("chat") for name in NAMES)
    nvim.command("Nightdesk allow")
    nvim.rests("Done.")
    assert written(workspace) == NAMES


def test_files_are_left_out_from_the_diff_or_the_chat(start, model, workspace):
    model.script = [WRITES]
    nvim = start()
    nvim.command("Nightdesk ask Go")
    nvim.asked("Edit 3 files")
    nvim.command("Nightdesk diff")
    nvim.keys("gx]fgx")
    assert (nvim.text("proposed/two.txt"), nvim.lua("vim.wo.diff")) == ("In two.txt", True)
    nvim.sees("⊘ one.txt\n⊘ two.txt\n✓ three.txt")
    nvim.picks("one.txt")
    nvim.keys("q")
    nvim.command("Nightdesk chat")
    nvim.keys("<Esc>gxgaNot that one<CR>")
    nvim.rests("Done.")
    assert written(workspace) == ["one.txt", "three.txt"]
    assert "Not that one" in model.requests[-1].results[1]
    assert "allowed 2 of 3 files" in nvim.text("chat")


def test_a_rejection_shows_which_calls_never_ran(start, model):
    model.script = [Say(calls=[("shell", {"command": f"touch {name}"}) for name in NAMES[:2]])]
    nvim = start()
    nvim.command("Nightdesk ask Go")
    nvim.asked("touch one.txt")
    nvim.command("Nightdesk reject No")
    nvim.rests("Done.")
    assert "⊘ shell touch two.txt (never ran)" in nvim.text("chat")


def test_a_plan_is_accepted_in_one_step(start, model, workspace):
    model.script = [Say("First one, then two."), WRITES]
    nvim = start()
    nvim.command("Nightdesk mode plan")
    nvim.command("Nightdesk")
    nvim.keys("Plan it<C-s>")
    nvim.rests("`go` Accept the plan")
    nvim.keys("go")
    assert nvim.text("input") == "go"
    nvim.keys("<Esc>go")
    nvim.allow("Edit 3 files")
    nvim.rests("Done.")
    assert written(workspace) == NAMES
    assert "mode ask" in nvim.lua(BAR) and "`go`" not in nvim.text("chat")


def test_a_rule_is_listed_and_removed(start, model):
    model.script = [call("shell", command="touch ran"), Say("Once."), call("shell", command="touch ran")]
    nvim = start()
    nvim.command("Nightdesk ask Go")
    nvim.asked("touch ran")
    nvim.command("Nightdesk always")
    nvim.rests("Once.")
    nvim.command("Nightdesk rules")
    nvim.sees("touch", "list")
    nvim.keys("x")
    nvim.sees("Nothing is always allowed", "list")
    nvim.command("Nightdesk ask Again")
    nvim.asked("touch ran")


def test_a_question_names_its_project_and_a_conversation_that_is_not_the_open_one(start, model):
    model.script = [Say("Hello."), call("shell", command="touch ran")]
    nvim = start()
    nvim.command("Nightdesk ask Hi")
    nvim.rests("Hello.")
    nvim.command("Nightdesk toggle")
    ask = {"command": "nightdesk.ask", "arguments": [{"prompt": "Tidy the walrus"}]}
    nvim.run("vim.lsp.get_clients()[1]:exec_cmd(...)", ask)
    nvim.told("asks in project")
    nvim.command("Nightdesk chat")
    nvim.asked("[another conversation: Tidy the walrus]")


def test_an_error_offers_its_remedy_which_keeps_the_other_arguments(start, workspace, tmp_path):
    write_skill(workspace / ".nightdesk/skills", "mine", "Wave.\n")
    git(tmp_path, "init", "-q", "--bare", "team.git")
    nvim = start()
    nvim.command("Nightdesk skills sync --branch=team")
    nvim.rests("`go` Name a Remote")
    nvim.command("Nightdesk go")
    nvim.keys(f"{tmp_path / 'team.git'}<CR>")
    nvim.allow("team.git")
    nvim.rests("✓ skills.sync")
    assert "Wave." in git(tmp_path / "team.git", "show", "team:skills/mine/SKILL.md")


def test_with_no_model_one_that_runs_here_is_offered(start):
    with ScriptedOllama([Say("From Ollama.")]) as ollama:
        ollama.context_length = 32_768
        nvim = start(env=NO_MODEL | {"NIGHTDESK_LOCAL_PORTS": ollama.url.rpartition(":")[2]})
        nvim.command("Nightdesk")
        nvim.sees("`go` Use scripted on Ollama")
        nvim.keys("Hello<Esc>go")
        nvim.sees(f'base_url = "{ollama.url}/v1"')
        nvim.keys("<CR>")
        nvim.rests("From Ollama.")
