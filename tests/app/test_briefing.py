"""What a first request carries: the skill, likely code, the run record, and what the prompt mentions."""

import json

import pytest

from server.core.tokens import estimate
from tests.support.learning import write_skill
from tools.drivers.commands import git, nightdesk
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import Say
from tools.scripted.scripts import call

TASK = "Add a shipping zone for islands to zone_rate"
RATES = '''def zone_rate(zone):
    """The shipping rate of a zone."""
    return {"home": 5, "europe": 9}[zone]
'''
PYTEST = "python -m pytest -q -p no:cacheprovider"


@pytest.fixture
def shop(workspace):
    (workspace / "rates.py").write_text(RATES)
    (workspace / "labels.py").write_text('def caption(code):\n    return {"home": "Home"}[code]\n')
    (workspace / "test_rates.py").write_text(
        "def test_old():\n    assert False\n\ndef test_fine():\n    pass\n"
    )
    git(workspace, "add", ".")
    git(workspace, "commit", "-qm", "Add rates")
    body = "Put it in `zone_rate()` in `rates.py`, and in `caption()` in `labels.py`.\n"
    write_skill(workspace / ".nightdesk/skills", "add-zone", body, "Add a shipping zone, with its rate.")
    write_skill(workspace / ".nightdesk/skills", "release", "Tag it.\n", "Cut a release of the package.")
    return workspace


def brief(root, prompt=TASK, **env):
    return json.loads(nightdesk(root, "brief", prompt, "--json", env=env).stdout)


def test_brief_shows_the_skill_whole_and_the_code_that_it_points_to(shop):
    shown = brief(shop)
    assert shown["skills"] == ["add-zone"] and "Put it in `zone_rate()`" in shown["text"]
    assert (
        shown["files"][0] == "rates.py"
        and {"path": "rates.py", "startLine": 1, "endLine": 3} in shown["excerpts"]
    )
    assert "1\tdef caption(code):" in shown["text"] and "release" not in shown["text"]
    assert brief(shop, "Thanks, that looks great!") == {"text": "", "files": [], "excerpts": [], "skills": []}
    assert brief(shop, NIGHTDESK_BRIEFING="0")["excerpts"] == []


def test_it_stays_within_a_tenth_of_the_window(shop):
    (shop / "zones.py").write_text("".join(RATES.replace("zone_rate", f"zone_rate{n}") for n in range(300)))
    for window in (2_000, 8_000, 1_000_000):
        text = brief(shop, NIGHTDESK_CONTEXT_WINDOW=str(window))["text"]
        assert 0 < estimate(text) <= min(4_000, window // 10)


async def test_the_code_can_be_edited_unread_and_nothing_is_sent_twice(shop, model):
    brief(shop)
    model.script = [call("edit_file", path="rates.py", old='"europe": 9', new='"europe": 9, "islands": 12')]
    async with editor_on(shop, model.env(), rich=True) as editor:
        editor.open("labels.py")
        editor.type("labels.py", 'def caption(code):\n    return {"home": "Unsaved"}[code]\n')
        session = (await editor.ask(TASK))["sessionId"]
        first = model.requests[0].last_user
        assert first.startswith(TASK) and "Unsaved" in first and editor.of("briefing")[0]["text"] in first
        assert (
            "islands" in (shop / "rates.py").read_text() and "The skill" not in model.requests[1].results[0]
        )
        for prompt in (
            "Now make it 14",
            "Give zone_rate and caption a shipping zone for remote arctic stations",
        ):
            await editor.ask(prompt, sessionId=session)
            assert model.requests[-1].last_user == prompt or "def caption" not in model.requests[-1].last_user
            assert "add-zone" not in model.requests[-1].last_user
        assert (await editor.command("skills.list"))[0]["loaded"] == 1


def test_a_bundled_skill_waits_until_it_is_asked_for(shop, model):
    for prompt, offered in [
        ("Fix the regex test cases in the SQL query script", False),
        ("Optimize this regex against my test cases", True),
    ]:
        nightdesk(shop, "run", prompt, env=model.env())
        assert ("evolve-text" in model.requests[-1].raw.decode()) == offered


def test_the_run_record_tells_what_passed_what_is_missing_and_what_failed_already(shop, model):
    def run(*replies):
        model.script = [*replies, Say("Done.")]
        nightdesk(
            shop,
            "run",
            "Go.",
            "--yes",
            env=model.env() | {"NIGHTDESK_REVIEW_INTERVAL": "0", "PYTHONDONTWRITEBYTECODE": "1"},
        )
        return brief(shop)["text"]

    text = run(
        call("shell", command=f"nosuchlint . ; {PYTEST} 2>&1 | tail -5"),
        call("edit_file", path="test_rates.py", old="pass", new="assert 0"),
        call("shell", command=PYTEST),
        call("shell", command="mkdir out && python -m py_compile rates.py"),
    )
    assert "nosuchlint is not installed" in text and "`python -m py_compile rates.py`: passed in" in text
    assert "in place: test_rates.py::test_old (" in text and "mkdir" not in text
    assert "test_fine" not in run(call("shell", command=PYTEST)).partition("[Likely")[0]
    git(shop, "commit", "-qam", "Keep the agent's change")
    assert "test_rates.py::test_fine (" in run(call("shell", command=PYTEST))
    (shop / "test_rates.py").write_text("def test_old():\n    pass\n")
    text = run(call("shell", command=PYTEST))
    assert f"`{PYTEST}`: passed" in text and "test_old (" not in text


def test_secrets_are_masked_in_commands_output_and_in_the_briefing(shop, model):
    secret = "tr0ub4dor-and-3-more"
    (shop / "deploy").mkdir()
    (shop / "deploy/.env").write_text(f"DB_PASSWORD={secret}\n")
    (shop / "rates.py").write_text(RATES.replace("The shipping", f"{secret} The shipping"))
    assert "[masked" in brief(shop)["text"]
    model.script = [
        call("shell", command="grep -h The.shipping rates.py; cat deploy/.e*"),
        call("shell", command="echo '[masked x 0123abcd]' > y"),
    ]
    nightdesk(shop, "run", TASK, "--yes", env=model.env())
    assert secret.encode() not in model.requests[-1].raw and "[masked" in model.requests[-1].results[0]
    assert not (shop / "y").exists()


def test_mentions_take_folders_and_lines_and_what_is_not_attached_is_said(shop, model):
    (shop / "lib").mkdir()
    (shop / "lib/a.js").write_text("".join(f"line{number};\n" for number in range(1, 600)))
    for number in range(6):
        (shop / f"n{number}.txt").write_text(f"note{number}")
    prompt = "/nosuch @lib/ @lib/a.js:530-540, @rate.py `@pytest.fixture` " + " ".join(
        f"@n{n}.txt" for n in range(6)
    )
    done = nightdesk(shop, "run", prompt, env=model.env() | {"NIGHTDESK_BRIEFING": "0"})
    sent = model.requests[0].last_user
    assert "530\tline530;" in sent and "line540;" in sent and "line529" not in sent and "line541" not in sent
    assert "mentioned lib/]\nlib/a.js" in sent and "note5" in sent
    assert (
        "@rate.py is not attached" in done.stderr
        and "rates.py" in done.stderr
        and "fixture" not in done.stderr
    )
    assert "no skill or command named /nosuch" in done.stderr


def test_a_command_takes_its_arguments_and_only_the_user_can_start_it(shop, model):
    (shop / ".claude/commands").mkdir(parents=True)
    (shop / ".claude/commands/ship.md").write_text("Deploy $ARGUMENTS[0] to production. All: $ARGUMENTS")
    model.script = [call("skill_view", name="ship"), Say("No.")]
    nightdesk(shop, "run", "Deploy to production", env=model.env())
    assert b"All:" not in model.requests[-1].raw and "/ship" in model.requests[-1].results[0]
    nightdesk(shop, "run", r"/ship web \1 now", env=model.env())
    assert r"Deploy web to production. All: web \1 now" in model.requests[-1].last_user


def test_a_prompt_that_the_window_cannot_hold_is_refused(shop, model):
    env = model.env() | {"NIGHTDESK_CONTEXT_WINDOW": "32000"}
    answer = json.loads(
        nightdesk(shop, "run", "-", "--json", env=env, stdin="a line of a log\n" * 12_000, status=1).stdout
    )
    assert answer["stop"] == "error" and "32,000" in answer["text"] and not model.requests


def test_a_skill_fits_by_its_verb_if_the_likely_code_is_where_it_points(shop):
    body = "Append it to `rates.py`.\n"
    write_skill(shop / ".nightdesk/skills", "add-function", body, "Add a new public function to the package.")
    (shop / ".nightdesk/skills/add-zone/SKILL.md").unlink()
    assert "Append it" in brief(shop, "Add weighted(kilos), which multiplies zone_rate by the kilos")["text"]
    for other in ("Add a Danish caption in labels.py", "zone_rate fails for an unknown zone"):
        assert "Append it" not in brief(shop, other)["text"]


@pytest.mark.parametrize(("steps", "is_loaded"), [(1, True), (100, False)])
def test_a_long_skill_that_shares_one_word_is_named_and_not_loaded(workspace, steps, is_loaded):
    body = "Weigh each holding by its variance.\n" * steps
    write_skill(workspace / ".nightdesk/skills", "risk-calculation", body, "Work out a portfolio's risk.")
    text = brief(workspace, "distance calculation wrong")["text"]
    assert "risk-calculation" in text and ("Weigh each" in text) == is_loaded


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("package.json", '{"scripts": {"lint": "a \\"}\\"",\n "test": "mocha"}}', "`npm test`"),
        ("package.json", '{"scripts": {"lint": "a"}, "babel": {"test": {}}}', ""),
        ("Makefile", "all:\n\tcc\r\ntest: all\n\t./check\n", "`make test`"),
        ("Makefile", "test := 1\n", ""),
    ],
)
def test_before_anything_has_run_it_names_the_test_command_that_the_project_defines(shop, name, text, told):
    (shop / name).write_text(text)
    lines = [line for line in brief(shop)["text"].splitlines() if "not run yet" in line]
    assert lines == ([f"- {told}: not run yet, but {name} defines it"] if told else [])


def test_a_test_file_recalls_only_a_skill_that_names_no_source(shop, model):
    skills = shop / ".nightdesk/skills"
    write_skill(skills, "captions", "Change `labels.py` and `test_rates.py`.\n", "Word a caption.")
    write_skill(skills, "fixtures", "Keep `test_rates.py` free of mocks.\n", "Write a check.")
    model.script = [call("read_file", path="test_rates.py"), call("read_file", path="labels.py"), Say("Ok.")]
    nightdesk(shop, "run", "Go.", env=model.env() | {"NIGHTDESK_REVIEW_INTERVAL": "0"})
    test, source = (m["content"] for m in model.requests[-1].body["messages"] if m["role"] == "tool")
    assert "skill fixtures is about" in test and "captions" not in test
    assert "skill captions is about" in source


def test_a_skill_that_fits_by_its_verb_is_not_loaded_for_work_on_another_definition(shop):
    (shop / "rates.py").write_text(f"{RATES}\n\ndef rounded_cents(price):\n    return int(price)\n")
    shown = brief(shop, "Add a guard to rounded_cents() for a negative price")
    assert shown["files"][0] == "rates.py" and "It is loaded" not in shown["text"]
    assert "return int(price)\n[End of file]" in shown["text"]
