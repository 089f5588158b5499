import asyncio
import json
import os
import re
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from server.agent.approval import Approvals
from server.core.errors import RejectedError
from server.core.places import Places
from server.core.ports import Approval, Decision, Frontend
from server.workspace.commands.allow_rules import AllowRules
from tests.support.shell import Shell, User, command_rule, is_read_only, until
from tools.drivers.commands import git, nightdesk


async def outcome(places, mode, kind, subject="make", user=None):
    user = user or User()
    asked = len(user.questions)
    try:
        await Approvals(places, user, user.emit, lambda _: mode).check(
            Approval(kind=kind, title="?", subject=subject)
        )
    except RejectedError:
        return "no"
    return "ask" if len(user.questions) > asked else "yes"


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("edit", "no ask yes yes"),
        ("command", "no ask ask yes"),
        ("tool", "no ask ask yes"),
        *((kind, "ask ask ask ask") for kind in ("read", "save", "fetch", "confirm")),
    ],
)
async def test_modes(places, kind, expected):
    assert [
        await outcome(places, mode, kind) for mode in ("plan", "ask", "edits", "auto")
    ] == expected.split()


@pytest.fixture
def tricky(workspace):
    (workspace / ".env").write_text("KEY=1")
    (workspace / "server.pem").write_text("key")
    (workspace / "src").mkdir()
    (workspace / "notes.txt").symlink_to(".env")
    (workspace.parent / "outside.txt").write_text("private")
    (workspace / "src" / "up").symlink_to(workspace.parent)
    return workspace


READ_ONLY = """true
pwd
ls -la src
git status
git status --short && git log --oneline -5
git diff HEAD -- calc.py
git branch -a
cat calc.py | head -n 3
wc -l *.py 2>&1
cd src && ls
grep -n 'a; b' calc.py 2>/dev/null
git show
git show --stat HEAD
git show HEAD:calc.py
git show no-such-commit
git log -p -n 3 --author me -- calc.py
git log --follow -p calc.py
git log -S add --oneline
git blame -L 1,2 calc.py
git log -L 1,2:calc.py
git -C . grep -n add -- calc.py
git tag
sed -n 1,20p calc.py
sed -n '/^def [a-z]/,$p;3q' calc.py
nl -ba calc.py | sed -n -e '1,+2p'
find . -path ./.git -prune -o '(' -name '*.py' -o -type d ')' -print | sort
rg -n -C2 /api/users
rg -g '*.py' -e .env -- src
rg --files | wc -l
grep -rn --include=*.py add .
git --version"""

NOT_READ_ONLY = """ls; touch x
ls & touch x
ls > x
ls >&x
ls $(touch x)
ls `touch x`
cat <(touch x)
cat < .env
echo $HOME
echo "${x:=1}"
PATH=. ls
./ls
ls ..
ls ~
ls /
cat .env
cat .e""nv
cat .en?
cat .e*
cat *.pem
cat {.env,a}
cat notes.txt
cat src/up/outside.txt
cat src/*/outside.txt
cat .git/config
cd src && cat up/outside.txt
cd .. && ls
cd && ls
grep -R KEY .
grep -r KEY ..
grep -e KEY .env
grep -r -ie -- -e ../outside.txt
grep -r -e -e -- .
grep KEY -- .env
grep -f.env calc.py
wc --files0-from=.env
ls -LR
tail -f calc.py
git -c core.fsmonitor=x status
git -C .. status
git log --output=x
git log -p -- .env
git log -p --ext-diff
git show --output=x
git show --textconv
git show HEAD:.env
git show :0:.env
git show 'HEAD^{tree}'
git blame .env
git log -L 1,2:.env
git -C .. status
git grep -Otouch add
git grep --no-index add
git grep -- add HEAD
git tag v1
git blame --contents .env calc.py
sed -i s/a/b/ calc.py
sed -n 'w x' calc.py
sed -n '1p;w x' calc.py
sed -n '1e touch x' calc.py
sed -n '1r .env' calc.py
sed -n 1p calc.py -i
sed -n -f calc.py calc.py
sed -n 1p .env
find . -delete
find . -exec touch x ';'
find . -fprint x
find -L .
find ..
find . -name *
rg --pre ./run x
rg -z x
rg -L x
rg -f .env
rg --hostname-bin=./run x
rg x .env
rg x src/up
sort -o x calc.py
uniq calc.py x
./run --version
rm --version
yarn --version
git log --format=%G?
git diff --no-index calc.py .env
git diff --ext-diff
git diff HEAD:calc.py HEAD:calc.py
git branch new
git branch -D main
git stash"""


def test_plainly_read_only_commands_are_told_from_the_rest(tricky):
    assert [line for line in READ_ONLY.split("\n") if not is_read_only(line, Places(tricky))] == []
    assert [line for line in NOT_READ_ONLY.split("\n") if is_read_only(line, Places(tricky))] == []


@pytest.mark.parametrize(
    "setting",
    [
        "core.fsmonitor",
        "filter.a.clean",
        "diff.external",
        "diff.a.textconv",
        "include.path",
        "lfs.extension.a.clean",
    ],
)
def test_git_needs_a_yes_where_the_repository_names_a_program(workspace, setting):
    git(workspace, "config", setting, "./run-me")
    assert not is_read_only("git status", Places(workspace))


def test_git_needs_a_yes_where_a_nested_repository_names_a_program(workspace):
    git(workspace, "clone", "-q", ".", "inner")
    git(workspace, "add", "inner")
    assert is_read_only("git status", Places(workspace))
    git(workspace / "inner", "config", "core.fsmonitor", "./run-me")
    assert not is_read_only("git status", Places(workspace))


@pytest.fixture
def leaky(workspace):
    """Each secrets file holds the word "hunter", which no mask knows."""
    (workspace / "conf").mkdir()
    for number, name in enumerate([".env", "conf/secrets.yml", "conf/a [b].pem", "conf/old.key"]):
        (workspace / name).write_text(f"word: hunter{number}\n")
        if number != 2:
            (workspace / "calc.py").write_text(f"word = {number}\n")
        git(workspace, "add", "-A")
        git(workspace, "commit", "-qm", f"Step {number}")
    git(workspace, "rm", "-q", "conf/old.key")
    git(workspace, "remote", "add", "origin", "https://word:hunter@example.invalid/x")
    return workspace


@pytest.mark.parametrize("mode", ["plan", "ask", "auto"])
async def test_history_and_searches_are_read_unasked_without_their_secrets_files(leaky, mode):
    async with Shell(Places(leaky), mode) as shell:
        for line in (
            "git log -p",
            "git grep -e . HEAD",
            "git log -p -2 --graph",
            "git log -p -- conf calc.py",
            "git show",
            "git diff HEAD~3 2>&1 | head -99",
            "cd conf && git show HEAD~2",
            "grep -r word",
            "grep -rn --include='*' -e word -- .",
            "rg word",
            "rg -uu -g '*' word .",
            "rg --iglob '*' word conf calc.py",
        ):
            text = (await shell(line)).text
            assert "word = " in text and "hunter" not in text and "are left out" in text, (line, text)
    assert shell.user.questions == []


async def test_a_search_in_auto_leaves_secrets_files_out_of_any_line(leaky):
    async with Shell(Places(leaky), "auto") as shell:
        for line in ('w=word; grep -R "$w" . > out; cat out', "for w in word; do rg -uuL $w; done"):
            text = (await shell(line)).text
            assert "word = " in text and "hunter" not in text, line


def test_a_secrets_file_cannot_be_shown_under_another_name(leaky):
    blob, tree = git(leaky, "rev-parse", "HEAD:.env", "HEAD:conf").split()
    git(leaky, "tag", "-am", "A tag", "named", blob)
    git(leaky, "mv", ".env", "plain.txt")
    git(leaky, "commit", "-qm", "Move")
    for line in (
        f"show {blob[:8]}",
        "show named",
        f"diff named..{blob}",
        f"show {tree}:x",
        "log -p --follow plain.txt",
    ):
        assert not is_read_only(f"git {line}", Places(leaky)), line


def test_a_version_needs_a_yes_where_the_workspace_names_the_program(workspace):
    (workspace / ".tool-versions").write_text("git 2.40\n")
    assert is_read_only("git --version", Places(workspace))
    (workspace / ".tool-versions").write_text("git path:tools\n")
    assert not is_read_only("git --version", Places(workspace))


def test_a_program_that_the_workspace_brings_needs_a_yes(workspace, monkeypatch):
    (workspace / "src").mkdir()
    for folder in (workspace, workspace / "src"):
        (folder / "ls").touch(0o755)
    usual = os.environ["PATH"]
    for entry in (workspace, "."):
        monkeypatch.setenv("PATH", f"{entry}:{usual}")
        assert not is_read_only("cd src && ls", Places(workspace))


async def test_read_only_git_leaves_the_index_alone_and_runs_no_hook(places, workspace):
    hook = workspace / ".git/hooks/post-index-change"
    hook.write_text("#!/bin/sh\ntouch hooked\n")
    hook.chmod(0o755)
    os.utime(workspace / "calc.py", (1, 1))
    index = (workspace / ".git/index").read_bytes()
    async with Shell(places, "plan") as shell:
        assert (await shell("git status -s; git diff; git diff --stat")).text == "(no output)"
    assert (workspace / ".git/index").read_bytes() == index
    assert not (workspace / "hooked").exists()


async def test_always_outlives_a_restart_but_not_plan_mode(places):
    user = User("always")
    assert await outcome(places, "ask", "command", "make test", user) == "ask"
    assert "make test" in user.questions[0].always
    assert await outcome(places, "ask", "command", "make test") == "yes"
    assert await outcome(places, "plan", "command", "make test") == "no"
    assert await outcome(places, "ask", "tool", "make test") == "ask"


@pytest.mark.parametrize("allowed", ["make test", "python", "pytest -q calc.py"])
async def test_always_cannot_be_stretched(places, allowed):
    await outcome(places, "ask", "command", allowed, User("always"))
    for shape in (
        "{}; b",
        "{} && b",
        "{}\nb",
        "{} $(b)",
        "{} > calc.py",
        "A=1 {}",
        "{} -c b",
        "{} | sh",
        "{} ..",
    ):
        assert await outcome(places, "ask", "command", shape.format(allowed)) == "ask", shape


async def test_always_for_a_test_runner_covers_other_tests_only(places, workspace):
    (workspace / "tests").mkdir()
    await outcome(places, "ask", "command", "pytest -q calc.py", User("always"))
    assert await outcome(places, "ask", "command", "pytest -q tests calc.py::test_add") == "yes"
    assert await outcome(places, "ask", "command", "pytest -q --basetemp tests") == "ask"


@pytest.mark.parametrize(
    ("allowed", "covered", "not_covered"),
    [
        ("node --test a b c", "node --test a|node --test", "node a|node --test ../a|node --test --import a"),
        (
            "node --test src/*.js",
            "node --test calc.py",
            "node --test *|node --test .env|node --test notes.txt",
        ),
        ("npm test -- calc.py", "npm test|npm test src 2>&1 | tail -20", "npm publish|npm test | tail .env"),
        ("cd src && go test ./...", "cd src && go test -run TestA .", "go test .|cd src && go test up"),
        ("cargo test parse", "cargo test lexer::ident", "cargo publish|cargo test -- --logfile calc.py"),
        ("pytest -k 'a or b' -q", "pytest calc.py -q", "pytest -q -p calc|pytest -q -k /etc"),
        ("python -m unittest calc", "python -m unittest calc.py", "python -m unittest os.abort"),
        ("make test", "make -j8 build|make lint test", "make deploy|make test src|make test CC=x"),
        ("./gradlew test --tests A", "./gradlew build", "./gradlew test publish"),
        ("npx tsc --noEmit calc.py", "npx tsc --noEmit src", "npx tsc --noEmit --outDir src"),
        ("rm -r src calc.py", "rm -r src calc.py", "rm -r src|rm -r calc.py"),
    ],
)
async def test_always_generalises_for_test_runners_and_build_tools(tricky, allowed, covered, not_covered):
    places = Places(tricky)
    await outcome(places, "ask", "command", allowed, User("always"))
    for lines, expected in ((covered, "yes"), (not_covered, "ask")):
        for line in re.split(r"\|(?! )", lines):
            assert await outcome(places, "ask", "command", line) == expected, line


async def test_narrower_rules_that_were_stored_still_hold(places):
    for rule in ("exactly: pytest -x", "pytest -k add with any tests in this workspace"):
        AllowRules(places).add("command", rule)
    lines = ("pytest -x", "pytest -k add calc.py", "pytest -x calc.py", "pytest -k sub calc.py")
    assert [await outcome(places, "ask", "command", line) for line in lines] == ["yes", "yes", "ask", "ask"]


async def test_a_rule_is_listed_and_once_removed_asks_again(places, workspace):
    await outcome(places, "ask", "command", "./deploy", User("always"))
    (rule,) = json.loads(nightdesk(workspace, "rules", "list", "--json").stdout)
    assert (rule["kind"], rule["rule"]) == ("command", "exactly: ./deploy")
    assert "./deploy" in nightdesk(workspace, "rules", "remove", rule["id"]).stdout
    assert await outcome(places, "ask", "command", "./deploy") == "ask"


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from([*" \n\r\t;&|<>()'\"\\`#$*{}\0é", "$(", "<<", "ls", "calc.py", "x"]), max_size=8
    ),
    st.sampled_from([";touch x", "\ntouch x", "&&touch x", "|touch x", " >x", " $(touch x)"]),
)
def test_no_suffix_makes_an_allowed_line_write(workspace, noise, payload):
    for start in ("ls", "echo ", "pytest calc.py"):
        line = start + "".join(noise) + payload + "".join(noise[:1])
        same_rule = command_rule(line, workspace) == command_rule(start, workspace)
        if "\0" not in line and (is_read_only(line, Places(workspace)) or same_rule):
            subprocess.run(["bash", "-c", f"pytest() {{ :; }}; {line}"], cwd=workspace, capture_output=True)
            assert sorted(os.listdir(workspace)) == [".git", "calc.py"], line


@pytest.mark.parametrize("content", ['{"version": 2, "allow": {"command": ["exactly: make"]}}', "{broken"])
async def test_newer_or_damaged_rules_allow_nothing_and_stay_untouched(places, content):
    file = places.create_private() / "approvals.json"
    file.write_text(content)
    user = User("always")
    assert await outcome(places, "ask", "command", "make", user) == "ask"
    assert file.read_text() == content
    assert "approvals.json" in user.events[0].message


async def test_a_rejection_tells_the_model_the_truth_and_the_reason(places):
    gate = Approvals(places, User("reject", "Use tabs."), print, lambda _: "ask")
    with pytest.raises(RejectedError, match=r"file is unchanged.*Use tabs") as caught:
        await gate.check(Approval(kind="edit", title="?"))
    assert (caught.value.by_user, caught.value.reason) == (True, "Use tabs.")


async def test_with_nobody_to_ask_the_answer_is_no(places):
    with pytest.raises(RejectedError, match="Nobody") as caught:
        await Approvals(places, Frontend(), print, lambda _: "ask").check(
            Approval(kind="command", title="", subject="a")
        )
    assert (caught.value.by_user, caught.value.reason) == (False, "")


async def test_a_yes_to_a_host_lasts_for_that_host_and_session(places):
    user = User()
    gate = Approvals(places, user, user.emit, lambda _: "auto")
    for host, session in [("a.test", "1"), ("A.test", "1"), ("b.test", "1"), ("a.test", "2")]:
        await gate.check(Approval(kind="fetch", title="?", subject=host, session_id=session))
    assert [question.subject for question in user.questions] == ["a.test", "b.test", "a.test"]


async def test_questions_come_one_at_a_time_and_a_cancelled_one_makes_way(places):
    class Slow(User):
        async def approve(self, request):
            self.questions.append(request.title)
            if request.title == "first":
                await asyncio.Future()
            return Decision(decision="once")

    user = Slow()
    gate = Approvals(places, user, user.emit, lambda _: "ask")
    first, second = (
        asyncio.create_task(gate.check(Approval(kind="edit", title=t))) for t in ("first", "next")
    )
    await until(lambda: user.questions)
    assert user.questions == ["first"]
    first.cancel()
    await second
    assert user.questions == ["first", "next"]


def test_a_command_needs_a_yes_to_read_our_own_settings_where_the_workspace_holds_them(home):
    home.mkdir()
    (home / "config.toml").write_text('api_key = "key"')
    assert not is_read_only("cat nightdesk/config.toml", Places(home.parent))
