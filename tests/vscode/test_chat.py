import io
import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tools.drivers.commands import nightdesk
from tools.scripted.model import Say
from tools.scripted.scripts import call

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def test_ask_from_the_palette_watch_the_stream_and_cancel(code):
    words = "It adds, in `calc.py:2`, or calc.py:1. It is **not** `os.path` or no/such.py:3:"
    code.script(Say(f"{words}\n\n```python\nreturn 1", stall=300))
    code.command("Nightdesk: Ask")
    code.answer("Ask Nightdesk", "What does the zeppelin calculator do?")

    expect(code.chat.locator(".reply .hljs-keyword")).to_have_text("return")
    expect(code.status).to_contain_text("working")
    expect(code.chat.locator(".reply .path")).to_have_text(["calc.py:2", "calc.py:1"])
    code.chat.locator(".reply .path").first.click()
    expect(code.page.locator(".statusbar")).to_contain_text("Ln 2, Col 1")

    code.command("Nightdesk: Cancel")
    expect(code.chat.locator(".note").last).to_have_text("Stopped. Continue")
    expect(code.status).to_contain_text("idle")
    code.until(lambda: code.model.requests[-1].abandoned)


def test_a_session_is_found_by_symbol_search_and_by_a_whole_question(code):
    code.script(Say("The quokka fixture needs a database."))
    code.say("Why is the suite slow?")
    code.replied("quokka")

    code.status.focus()
    code.keys.press("Control+t")
    code.box.fill("#quokka")
    code.option("Nightdesk session").click()
    expect(code.editor).to_contain_text("The quokka fixture")

    code.tidy()
    code.command("Nightdesk: Search Sessions")
    code.box.fill("which fixtures needed databases?")
    code.option("Why is the suite slow?").hover()
    code.option("Why is the suite slow?").get_by_label("Resume in the Chat").click()
    code.replied("quokka")


def test_markup_from_a_model_or_a_tool_stays_text_and_loads_nothing(code):
    probes = len(code.model.probes)
    markup = f'<img src="{code.model.url}/a.png" onerror="document.title=1"><script>document.title=1</script>'
    links = (
        f"![b]({code.model.url}/b.png) [c](command:workbench.action.closeSidebar) [d](javascript:alert(1))"
    )
    (code.root / "page.html").write_text(markup)
    code.script(
        call("read_file", path="page.html"), Say(f"{markup}\n\n{links}\n\n```html\n{markup}\n```\nEnd.")
    )
    code.say(markup)
    code.replied("End.")

    for place in (".user", ".tool .output", ".reply p >> nth=0", ".reply pre"):
        expect(code.chat.locator(place)).to_contain_text(markup)
    expect(code.chat.locator(".log :is(img, script, a[href]:not([href^=http]))")).to_have_count(0)
    # The policy is a second barrier, behind the renderer.
    blocked = code.chat.locator("body").evaluate(
        """(body, url) => new Promise((resolve) => {
            addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
            new Image().src = url;
        })""",
        f"{code.model.url}/c.png",
    )
    assert blocked == "img-src"
    assert not [seen for seen in code.model.probes[probes:] if seen.path.endswith(".png")]


def test_live_output_steering_and_subagents(code):
    waits = "echo first line; until [ -e go ]; do sleep 0.1; done"
    delegates = call("delegate_task", tasks=[{"description": "Look at the adder"}])
    code.script(
        call("shell", command=waits),
        delegates,
        call("read_file", path="calc.py"),
        Say("Fine."),
        Say("All done."),
    )
    code.say("Run it.")
    expect(code.card).to_contain_text(waits)
    code.card.get_by_role("button", name="Allow", exact=True).click()
    expect(code.chat.get_by_text("first line", exact=True)).to_be_visible()

    asked = len(code.model.requests)
    code.say("Then delegate.")
    expect(code.chat.locator(".user")).to_have_count(2)
    code.message.fill("@calc")  # The server answers this only after it has read the message.
    expect(code.chat.get_by_role("option").first).to_be_visible()
    code.message.fill("")
    (code.root / "go").touch()
    code.replied("All done.")
    assert any("Then delegate." in seen.last_user for seen in code.model.requests[asked:])
    subagent = code.chat.locator(".items > .tool", has_text="Subagent")
    subagent.locator("summary").first.click()
    expect(subagent.locator(".steps summary")).to_have_text(re.compile(r"Read\s*calc.py"))
    expect(code.chat.locator(".meter")).to_contain_text(re.compile(r"tokens.*% of context"))


def test_a_retry_voids_the_text_that_was_cut_off(code):
    code.script(Say("Half a thought", cut=True), Say("A whole thought."))
    code.say("Think.")
    code.replied("A whole thought.")
    expect(code.chat.locator(".log")).not_to_contain_text("Half")


def test_completion_a_pasted_image_and_a_draft_that_outlasts_hiding(code):
    code.message.press_sequentially("Explain @clc")
    expect(code.chat.get_by_role("option").first).to_have_text("calc.py")
    code.message.press("Enter")
    code.message.evaluate(
        """(input, data) => {
            const clipboardData = new DataTransfer();
            const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
            clipboardData.items.add(new File([bytes], "a.png", { type: "image/png" }));
            input.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        PIXEL,
    )
    code.command("View: Show Explorer")
    code.command("Nightdesk: Go to Chat")
    expect(code.message).to_have_value("Explain @calc.py ")
    expect(code.message).to_be_focused()
    code.script(Say("A pixel."))
    code.keys.press("Enter")
    code.replied("A pixel.")
    assert PIXEL.encode() in code.model.requests[-1].raw and b"return a + b" in code.model.requests[-1].raw


def test_a_chat_of_a_thousand_messages_streams_without_redrawing_any(code):
    messages = [
        {"role": ("user", "assistant")[n % 2], "content": f"Message {n}.\n\n```python\nx = {n}\n```"}
        for n in range(1000)
    ]
    file = code.scratch / "long.jsonl"
    file.write_text(json.dumps({"id": "long", "messages": messages}))
    nightdesk(code.root, "sessions", "import", file, env={"NIGHTDESK_HOME": str(code.scratch / "home")})
    code.command("Nightdesk: Resume Session")
    code.option("1,000 messages").click()
    expect(code.chat.get_by_text("Message 999.")).to_be_in_viewport()
    items = code.chat.locator(".items > *")
    drawn = items.count()
    assert drawn < 100

    items.evaluate_all("(items) => items.forEach((item) => (item.firstChild.kept = true))")
    code.script(Say("".join(f"Paragraph {n}.\n\n" for n in range(200))))
    code.say("Go on.")
    expect(code.chat.get_by_text("Paragraph 199.")).to_be_in_viewport()
    assert items.evaluate_all("(items) => items.filter((item) => item.firstChild.kept).length") == drawn

    code.chat.locator(".log").evaluate("(log) => (log.scrollTop = 0)")
    expect(code.chat.get_by_text("Message 851.")).to_be_attached()
    expect(code.chat.get_by_text(f"Message {1001 - drawn}.")).to_be_in_viewport()


def test_reasoning_shows_and_the_briefing_is_folded(code):
    code.script(Say("It adds.", reasoning="The briefing has the code."))
    code.say("Make the function add in calc.py accept three numbers.")
    code.replied("It adds.")
    expect(code.chat.get_by_text("The briefing has the code.")).to_be_visible()
    briefing = code.chat.locator(".briefing", has_text="Briefed with")
    expect(briefing.locator(".output")).to_be_hidden()
    briefing.locator("summary").click()
    expect(briefing.locator(".output")).to_be_visible()
    text = briefing.locator(".output").text_content()
    assert "calc.py" in text and text in code.model.requests[-1].last_user
    code.photograph("briefing")


def test_the_chat_shows_the_rules_that_it_loaded_and_offers_the_workspaces_mcp_servers(code):
    rules, servers = code.root / "AGENTS.md", code.root / ".mcp.json"
    rules.write_text("Indent with three spaces.\n")
    servers.write_text(json.dumps({"mcpServers": {"tickets": {"command": "ticket-server"}}}))
    try:
        code.script(Say("Hello."))
        code.say("Hi.")
        code.replied("Hello.")
        loaded = code.chat.locator(".briefing", has_text="Rules: AGENTS.md")
        loaded.locator("summary").click()
        expect(loaded.get_by_text("Indent with three spaces.")).to_be_visible()
        offer = code.chat.locator(".note", has_text=".mcp.json")
        expect(offer).to_contain_text("tickets")
        expect(offer).not_to_contain_text("nightdesk ")
        code.press("Review and Adopt")
        expect(code.card).to_contain_text("ticket-server")
        code.photograph("rules")
        code.press("No")
        expect(code.card).to_have_count(0)
    finally:
        rules.unlink()
        servers.unlink()


def test_a_chord_types_nothing_and_escape_stops_from_anywhere_and_keeps_the_output(code):
    code.script(call("shell", command="echo printed $((6 * 7)); sleep 300"))
    code.say("Run it.")
    expect(code.card).to_be_visible()
    for key in ("Control+k", "y"):
        code.keys.press(key)
    output = code.chat.locator(".tool .output")
    expect(output).to_contain_text("printed 42")
    code.keys.press("z")
    expect(code.message).to_have_value("z")
    code.message.fill("")

    code.chat.locator(".log").press("Escape")
    expect(code.chat.locator(".verdict")).to_have_text("interrupted")
    expect(output).to_be_visible()
    expect(output).to_contain_text("printed 42")
    code.photograph("stopped")


def test_a_narrow_chat_shows_a_whole_rule_and_its_footer_fits_and_its_bar_is_not_filled_in_high_contrast(
    code,
):
    code.script(call("write_file", path="narrow.txt", content="text\n"))
    code.say("Make a file.")
    rule = code.card.get_by_role("button", name="Always allow")
    expect(rule).to_be_visible()
    body, bar = code.chat.locator("body"), code.chat.locator(".meter progress")
    body.evaluate("(body) => (body.style.width = '175px')")
    code.page.emulate_media(forced_colors="active")
    try:
        expect(code.chat.locator("body.vscode-high-contrast")).to_be_visible()
        code.photograph("narrow")
        assert rule.evaluate("(rule) => rule.scrollWidth <= rule.clientWidth && rule.clientWidth < 175")
        spent, fill = (each.bounding_box() for each in code.chat.locator(".meter > *").all())
        assert spent["y"] + spent["height"] <= fill["y"] + 1 and fill["width"] < 175
        picture = Image.open(io.BytesIO(bar.screenshot())).convert("L")
        assert picture.getpixel((picture.width * 3 // 4, picture.height // 2)) < 40
    finally:
        code.page.emulate_media(forced_colors="none")
        body.evaluate("(body) => (body.style.width = '')")
        code.press("Reject")
