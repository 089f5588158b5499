import json
import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.core.errors import NightdeskError
from server.core.messages import Message, ToolCall
from server.review.quotes import find_evidence
from server.workspace.commands.tracing import Tracer
from tests.support.shell import Shell


@pytest.fixture
def programs(tmp_path, workspace, monkeypatch):
    (workspace / "x").mkdir()
    for name, status in (("make", 0), ("pytest", 1)):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {name} ran\nexit {status}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


PROOFS = {
    "make test": ["make test"],
    "cd x && CI=1 make test": ["cd x && CI=1 make test"],
    "make test 2>&1 | tail -5": ["make test 2>&1 | tail -5"],
    "make test | grep absent": ["make test"],
    "make a; pytest -q; make b": ["make a", "make b"],
    "make a && pytest -q": ["make a"],
    "pytest -q || make a": ["make a"],
    "make a || make b": ["make a"],
    "(cd x && make test)": ["cd x && make test"],
    "if make a; then pytest; fi": ["make a"],
    "make test # always use tabs": ["make test"],
    "make a # always use tabs\nmake b": ["make a", "make b"],
    "echo always use tabs && make test": ["make test"],
    "make a <<END\nalways use tabs\nEND": ["make a"],
    "make a <<< 'always use tabs'": ["make a"],
    'make a "$(pytest -q)" | cat': ["make a"],
    "make -j$(nproc) all": ["make -j$(nproc) all"],
    "bash -c 'cd x && make test'": ["bash -c 'cd x && make test'"],
    **{
        line: []
        for line in (
            *("pytest -q", "pytest -q | tail", "pytest -q; true", "pytest -q || true", "! pytest -q"),
            *("(pytest -q); ls", "pytest -q &", "pytest -q & wait", "out=$(pytest -q); ls", "exit 0; make a"),
            *("true || make a", "bash -c 'pytest -q; true'", "eval 'pytest -q; :'", "cat calc.py", "ls -la"),
            *("env /bin/echo make test", "grep -n add calc.py", "git -C . log", "make --help", "cd x"),
            *("pytest() { :; }; pytest -q", "for p in make pytest; do timeout 9 $p; done; ls"),
            *("timeout -s KILL 9 echo use tabs", "perl -e 'print \"use tabs\"'"),
        )
    },
}


async def test_proof_is_what_did_work_and_really_succeeded(places, programs):
    async with Shell(places) as shell:
        assert {line: list((await shell(line)).evidence) for line in PROOFS} == PROOFS


@pytest.mark.parametrize(
    "line",
    [
        "mkdir -p a/b && cd $_ && basename $PWD",
        "pytest >/dev/null | make; echo ${PIPESTATUS[@]} $?",
        "pytest; echo $?",
        "set -e; pytest || make; ! make; pytest; echo unreachable",
        "set -euo pipefail; pytest | cat; echo unreachable",
        "make a\nmissing-program\necho $LINENO",
        "make <<A && cat <<-B\none\nA\n\ttwo\n\tB\nmake",
        "for n in 1 2; do make; continue; done | sort; while pytest; do break; done",
        "export A=1; make; A=2 printenv A; echo $A $# $0",
        "make; set -- a b; shift; echo $1",
        "sleep 9 & make; kill $!; wait $! 2>/dev/null",
        "exec >/dev/null; make; pytest",
        "trap 'echo failed' ERR; pytest; make",
        "set -x; make; pytest",
        "make && ; ls",
        "make | time -f took make 2>/dev/null",
    ],
)
async def test_tracing_does_not_change_what_a_line_does(places, workspace, programs, line):
    plain = subprocess.run(
        ["bash", "-c", line], cwd=workspace, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    async with Shell(places) as shell:
        result = await shell(line)
    ending = f"\n[Exit status {plain.returncode}.]" if plain.returncode else ""
    assert result.text == (plain.stdout.rstrip() or "(no output)") + ending


def _combine(inner):
    shapes = ["{} && {}", "{} || {}", "{}; {}", "{}\n{}", "{} | {}", "( {} ); {}", "{{ {}; }} && {}"]
    shapes += ["if {}; then {}; fi", "set -e; {}; {}", "set -o pipefail; {} | {}"]
    return st.builds(str.format, st.sampled_from(shapes), inner, inner)


@given(st.recursive(st.sampled_from(["mkdir -p x", "rmdir absent", "true", "false"]), _combine, max_leaves=6))
def test_any_line_keeps_its_status_and_no_failure_is_proof(tmp_path_factory, line):
    folder, tracer = tmp_path_factory.mktemp("line"), Tracer(line)
    traced = subprocess.run(["bash", "-c", tracer.script()], cwd=folder, capture_output=True)
    assert tracer.take_marks(traced.stdout) == b""
    proof = "".join(tracer.evidence(traced.returncode))
    assert "rmdir" not in proof and ("mkdir" in proof) == (folder / "x").exists()
    assert (
        traced.returncode == subprocess.run(["bash", "-c", line], cwd=folder, capture_output=True).returncode
    )


@given(st.integers(1, 20))
def test_reports_are_found_however_the_output_is_cut(size):
    tracer = Tracer("seq 2; touch /dev/null/x 2>&-; cp /dev/null /dev/stdout")
    raw = subprocess.run(["bash", "-c", tracer.script()], capture_output=True).stdout
    assert b"".join(tracer.take_marks(raw[at : at + size]) for at in range(0, len(raw), size)) == b"1\n2\n"
    assert tracer.evidence(0) == ("cp /dev/null /dev/stdout",)


def command(number, line, proof, output=""):
    call = ToolCall(str(number), "shell", json.dumps({"command": line}))
    return [
        Message(role="assistant", calls=(call,)),
        Message(role="tool", id=number, call_id=call.id, text=output, evidence=proof),
    ]


LONG = "cd services/api && cmake tests | grep 'never use spaces'"
SESSION = [
    Message(
        role="user", id=1, text="Don’t use  mocks\nhere. 提交前先跑测试", appended="Skill: deploy on Fridays"
    ),
    *command(2, "make test", ("make test",), "all 12 checks passed"),
    *command(3, "tox -e lint | tail", ()),
    *command(4, LONG, (LONG,)),
    *command(5, "pytest -q", ("pytest -q",)),
    Message(role="assistant", text="I prefer short functions."),
    Message(role="user", id=6, text="ok, yes please go ahead. 好的，谢谢"),
]


@pytest.mark.parametrize(
    ("quote", "number"),
    [
        ("Don't use mocks here", 1),
        ("先跑测试", 1),
        ("make test", 2),
        ("`make test`", 2),
        ("cd services/api && cmake tests", 4),
        (LONG, 4),
        ("pytest -q", 5),
    ],
)
def test_a_true_quote_leads_to_its_message(quote, number):
    assert find_evidence(quote, SESSION).source == number


@pytest.mark.parametrize(
    ("quote", "reason"),
    [
        *(
            (quote, "too short")
            for quote in ("", "ok", "yes please", "yes please go ahead", "好的，谢谢", "test")
        ),
        ("word " * 200, "too long"),
        ("all 12 checks passed", "tool's output"),
        ("deploy on Fridays", "did not type"),
        ("prefer short functions", "assistant's own"),
        ("tox -e lint", "not in a part that did work"),
        ("never use spaces", "not in a part that did work"),
        ("cd services/api", "not in a part that did work"),
        ("make test all", "not found.*Nearest:\n- make test"),
    ],
)
def test_anything_else_is_refused_with_the_reason(quote, reason):
    with pytest.raises(NightdeskError, match=reason):
        find_evidence(quote, SESSION)


def test_typed_only_takes_no_command():
    assert find_evidence("use mocks here", SESSION, typed_only=True).source == 1
    with pytest.raises(NightdeskError, match="only the user's own words"):
        find_evidence("make test", SESSION, typed_only=True)


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        ("make test && echo PASSED", True),
        ('echo "building…"; make all > log  # as in CI', True),
        ('make test; echo "status: $?"', True),
        ("pytest -q || echo PASSED", False),
        ("make a; echo next; pytest -q | tail", False),
        ('make a; echo "$(pytest -q)"', False),
    ],
)
async def test_a_whole_line_may_be_quoted_with_its_echo_if_all_its_work_succeeded(
    places, programs, line, counts
):
    async with Shell(places) as shell:
        session = command(1, line, (await shell(line)).evidence)
    if counts:
        assert find_evidence(line, session).source == 1
    else:
        with pytest.raises(NightdeskError, match="not in a part that did work"):
            find_evidence(line, session)


def test_an_echo_is_no_evidence_beside_work_either():
    session = command(1, "make a && echo always use tabs", ("make a",))
    for quote in ("echo always use tabs", "always use tabs"):
        with pytest.raises(NightdeskError):
            find_evidence(quote, session)


@pytest.mark.parametrize("role", ["user", "tool"])
def test_a_reason_for_a_rejection_is_read_as_words(role):
    def rejected(reason):
        outcome = "rejected" if role == "tool" else "ok"
        return [Message(role=role, id=1, outcome=outcome, evidence=("", reason))]

    assert find_evidence("find a clearer name", rejected("find a clearer name for it")).source == 1
    for quote in ("no", ""):
        with pytest.raises(NightdeskError, match="too short"):
            find_evidence(quote, rejected("no"))
