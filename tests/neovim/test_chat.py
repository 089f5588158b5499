import base64
import json
import os
import signal

from tools.drivers.commands import git, nightdesk
from tools.scripted.model import Say
from tools.scripted.scripts import CHECK, LESSON, by_role, call

CHAT_WINDOW = "vim.fn.bufwinid('nightdesk://*/chat')"
CHAT = "vim.fn.bufnr('nightdesk://*/chat')"
COLOURS = f"{{ vim.b[{CHAT}].ts_highlight == true, vim.bo[{CHAT}].syntax }}"
SERVER_PID = "vim.api.nvim_get_proc_children(vim.fn.getpid())[1]"


def test_the_whole_story(start, model, workspace):
    calc, store = workspace / "calc.py", workspace / ".nightdesk"
    original = calc.read_text()
    model.script = by_role(
        [
            Say("Let me look.", calls=[("read_file", {"path": "calc.py"})]),
            call("edit_file", path="calc.py", old="a + b", new="a - b"),
            call("edit_file", path="calc.py", old="a + b", new="b + a"),
            call("shell", command=CHECK),
            Say("The operands are swapped at calc.py:2."),
            Say("Half a thought", stall=60),
        ],
        [call("skill_manage", **LESSON)],
    )
    nvim = start("calc.py")
    nvim.run("""
        _G.states = {}
        vim.api.nvim_create_autocmd("User", {
          pattern = "NightdeskStatus",
          callback = function(event) states[event.data.state] = true end,
        })
    """)

    nvim.command("2Nightdesk ask Make it commutative")
    nvim.asked("+    return a - b")
    assert nvim.current() == "calc.py"
    assert "<selection>\n    return a + b\n</selection>" in model.requests[0].last_user
    nvim.command("Nightdesk chat")
    nvim.keys("<Esc>grThat subtracts<CR>")
    nvim.asked("+    return b + a")
    assert "That subtracts" in model.requests[2].results[-1]
    assert calc.read_text() == original

    nvim.keys("gd")
    assert nvim.lua("vim.wo.diff") and "b + a" in nvim.text("proposed/calc.py")
    nvim.keys("ga")
    nvim.asked(CHECK)
    assert (nvim.current(), nvim.lua("vim.fn.tabpagenr('$')")) == ("input", 1)
    assert calc.read_text() == original.replace("a + b", "b + a")
    nvim.keys("ga")
    nvim.rests("are swapped")
    assert "tokens" in nvim.lua(f"vim.wo[{CHAT_WINDOW}].statusline")

    nvim.keys("<C-w>k")
    nvim.lua("vim.fn.search('read_file')")
    assert nvim.lua("vim.fn.foldclosed('.') == vim.fn.line('.')")
    nvim.keys("/calc.py:2<CR>gf")
    assert (nvim.current(), nvim.lua("vim.fn.line('.')")) == ("calc.py", 2)

    nvim.command("Nightdesk review")
    nvim.told("learned skill(check-syntax)")
    nvim.command("Nightdesk log")
    nvim.sees("skill(check-syntax)", "list")
    nvim.keys("<CR>")
    nvim.sees(f"+Run `{CHECK}`", "commit")
    nvim.keys("qrToo obvious<CR>")
    nvim.sees("reverted", "list")
    assert not (store / "skills/check-syntax").exists()
    assert "Too obvious" in git(store, "log", "-1")
    nvim.keys("Go")
    nvim.until(lambda: nvim.current().endswith(".md"))
    assert CHECK in nvim.text(nvim.current())

    nvim.command("Nightdesk undo")
    nvim.rests("Restored calc.py")
    assert calc.read_text() == original
    nvim.command("Nightdesk ask Go on")
    nvim.sees("Half a thought")
    nvim.command("Nightdesk cancel")
    nvim.rests("Cancelled.")
    nvim.until(lambda: model.requests[-1].abandoned)

    nvim.command("lua vim.lsp.buf.workspace_symbol('commutative')")
    assert "commutative" in nvim.wait("vim.fn.getqflist()")[0]["text"]
    nvim.command("Nightdesk search swapping an operand")
    nvim.wait("vim.fn.getqflist({ title = 1 }).title:find('swapping')")
    nvim.keys("<CR>")
    assert "are swapped" in nvim.lua("vim.api.nvim_get_current_line()")
    assert {"working", "waiting", "idle"} <= set(nvim.lua("states"))


def test_typing_never_answers_a_question_and_the_stream_moves_no_cursor(start, model, workspace):
    story = "\n".join(f"Line {number}" for number in range(100))
    model.script = [Say(story, calls=[("shell", {"command": "touch ran"})]), Say(story + "\nThe end.")]
    nvim = start("calc.py")
    nvim.command("Nightdesk ask Go")
    nvim.keys("A")
    nvim.asked("touch ran")
    assert nvim.lua(f"vim.fn.line('w$', {CHAT_WINDOW}) == vim.fn.line('$', {CHAT_WINDOW})")
    nvim.keys(" ga y 1<CR><Esc>gay1<CR>")
    assert nvim.current() == "calc.py" and " ga y 1" in nvim.text("calc.py")
    nvim.command("Nightdesk chat")
    nvim.keys("gather<Esc>")
    nvim.command("Nightdesk toggle")
    nvim.command("Nightdesk allow")
    nvim.told("Read the question")
    assert nvim.state() == "waiting"

    nvim.keys("<C-w>l<C-w>k")
    nvim.until(lambda: nvim.current() == "chat")
    nvim.keys("<C-c>")
    nvim.rests("withdrawn")
    nvim.command("Nightdesk ask Again")
    nvim.keys("5G")
    nvim.rests("The end.")
    assert (nvim.current(), nvim.lua("vim.fn.line('.')")) == ("chat", 5)
    assert nvim.text("input") == "gather"
    assert not (workspace / "ran").exists()


def test_a_yes_counts_only_for_a_question_that_is_in_view(start, model, workspace):
    story = "\n".join(f"Line {number}" for number in range(100))
    touch = ("shell", {"command": "touch ran"})
    model.script = [Say(story, calls=[("read_file", {"path": "calc.py"}), touch]), Say(calls=[touch])]
    nvim = start("calc.py")
    nvim.command("Nightdesk ask Go")
    nvim.asked("touch ran")
    whole = nvim.text("chat")
    nvim.run(f"vim.api.nvim_set_current_win({CHAT_WINDOW})")
    nvim.command("edit")
    assert nvim.text("chat") == whole
    assert nvim.lua("vim.fn.foldclosed(vim.fn.search('read_file'))") > 0

    nvim.keys("gggaga")
    nvim.told("Read the question")
    assert nvim.state() == "waiting" and nvim.lua("vim.fn.line('w$') == vim.fn.line('$')")
    nvim.asked("touch ran")
    nvim.keys("gA")
    nvim.rests("Done.")
    assert (workspace / "ran").exists() and nvim.text("chat").count("✓ shell touch ran") == 2


def test_a_message_that_got_nowhere_comes_back_with_its_selection(start, model):
    nvim = start("calc.py")
    nvim.run("vim.g.nightdesk = { cmd = { 'no-such-program' } }")
    nvim.command("2Nightdesk ask Explain this")
    nvim.sees("Explain this", "input")
    nvim.run("vim.g.nightdesk = nil")
    for setting in ("model other", "effort high"):
        nvim.command(f"Nightdesk {setting}")
        nvim.told(setting.replace(" ", " is "))
    nvim.command("Nightdesk chat")
    nvim.keys("<C-s>")
    nvim.rests("Done.")
    assert "<selection>\n    return a + b" in model.requests[0].last_user
    sent = json.loads(model.requests[0].raw)
    assert (sent["model"], sent["reasoning_effort"]) == ("other", "high")


def test_with_no_file_open_mentions_images_steering_subagents_and_retries(start, model, workspace):
    (workspace / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n\0")
    model.script = [
        Say("A false start", cut=True),
        call("delegate_task", tasks=[{"description": "Look around"}]),
        call("search", pattern="add"),
        Say("One function."),
        call("shell", command="sleep 0.3; echo $((6 * 7)) $PYTHONPATH; until [ -e go ]; do sleep 0.1; done"),
        Say("```\nAn open fence"),
    ]
    (workspace / "msgspec.py").write_text("raise SystemExit(3)")
    nvim = start(env={"PYTHONPATH": str(workspace)})
    nvim.command("Nightdesk image shot.png")
    nvim.keys("Explain<CR>@ca")
    nvim.wait("vim.fn.pumvisible() == 1")
    nvim.keys("<C-n> /evol")
    nvim.wait("vim.tbl_get(vim.fn.complete_info().items, 1, 'word') == '/evolve-text'")
    nvim.keys("<BS><BS><BS><BS><BS><C-s>")
    nvim.allow("echo")
    nvim.sees(f"42 {workspace}")
    live = nvim.text("chat").splitlines().index(f"42 {workspace}") + 1
    assert nvim.lua(f"vim.fn.win_execute({CHAT_WINDOW}, 'echon foldclosed({live})')") == "-1"
    nvim.run("""
        vim.api.nvim_create_autocmd("User", {
          pattern = "NightdeskEvent",
          callback = function(event) _G.steered = _G.steered or event.data.type == "steered" end,
        })
    """)
    nvim.command("Nightdesk ask Be brief")
    nvim.wait("_G.steered")
    (workspace / "go").touch()
    nvim.rests("An open fence\n```")

    assert "def add" in model.requests[0].last_user
    assert base64.b64encode((workspace / "shot.png").read_bytes()) in model.requests[0].raw
    assert "Be brief" in model.requests[-1].last_user
    chat = nvim.text("chat")
    assert "A false start" not in chat and "Trying again" in chat
    assert "✓ subagent Look around ▸\n```\n✓ search add" in chat


def test_a_crash_keeps_the_conversation_and_the_mode(start, model, workspace):
    model.script = [call("shell", command="touch ran"), call("shell", command="touch ran"), Say("Back.")]
    nvim = start("calc.py")
    nvim.command("Nightdesk ask Remember the walrus")
    nvim.asked("touch ran")
    nvim.command("Nightdesk mode plan")
    nvim.told("is plan")
    os.kill(nvim.lua(SERVER_PID), signal.SIGKILL)
    nvim.rests("The server stopped")
    nvim.command("Nightdesk ask And now?")
    nvim.rests("Back.")
    assert "walrus" in model.requests[-1].messages[0].text
    assert "Plan mode" in model.requests[-1].results[-1]
    assert nvim.lua("#vim.lsp.get_clients({ bufnr = 0 })") == 1


def test_a_long_session_resumes_and_a_reply_rewrites_only_the_end(start, model, workspace, tmp_path):
    messages = [{"role": ("user", "assistant")[n % 2], "content": f"Message {n}"} for n in range(1000)]
    (tmp_path / "old.jsonl").write_text(json.dumps({"id": "old", "messages": messages}))
    nightdesk(workspace, "sessions", "import", tmp_path / "old.jsonl")
    nvim = start()
    nvim.run("vim.ui.select = function(items, _, choose) choose(items[1]) end")
    nvim.command("Nightdesk sessions")
    nvim.sees("Message 999")
    before = nvim.text("chat")
    nvim.run("""
        _G.topmost = math.huge
        vim.api.nvim_buf_attach(vim.fn.bufnr("nightdesk://*/chat"), false, {
          on_lines = function(_, _, _, first) topmost = math.min(topmost, first) end,
        })
    """)
    nvim.keys("More<C-s>")
    nvim.rests("Done.")
    assert len(model.requests[0].messages) == 1001
    assert nvim.lua("topmost") == before.count("\n")
    assert nvim.lua(COLOURS) == [False, "markdown"]

    whole = nvim.text("chat")
    nvim.command("bwipeout! nightdesk://*/chat")
    nvim.command("Nightdesk chat")
    nvim.until(lambda: nvim.text("chat") == whole)
    nvim.command("Nightdesk new")
    nvim.until(lambda: not nvim.text("chat"))
    nvim.keys("Hello<C-s>")
    nvim.rests("Done.")
    assert nvim.lua(COLOURS) == [True, ""]


def test_each_project_has_its_own_server_and_chat(start, model, tmp_path):
    other = tmp_path / "other 100%"
    other.mkdir()
    git(other, "init", "-q")
    (other / "notes.txt").write_text("From the other project.\n")
    model.script = [Say("First."), call("read_file", path="notes.txt"), Say("Second.")]
    nvim = start("calc.py")
    nvim.command("Nightdesk ask One")
    nvim.rests("First.")
    nvim.run("vim.cmd.edit(vim.fn.fnameescape(...))", str(other / "notes.txt"))
    nvim.command("Nightdesk ask Two")
    nvim.sees("Second.", f"{other.name}/chat")
    assert "From the other project." in model.requests[-1].results[0]
    assert "Second." not in nvim.text("project/chat")
    assert nvim.lua("{ #vim.lsp.get_clients(), #vim.lsp.get_clients({ bufnr = 0 }) }") == [2, 1]
