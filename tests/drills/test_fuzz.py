"""Text built from each parser's own special pieces gives a result or a sentence, and nothing else."""

import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from server.agent.mcp import config as mcp
from server.context.importers.conversations import ConversationReader
from server.core.errors import NightdeskError
from server.evolve.cases import read_cases
from server.review.onboarding.commands import proven
from server.skills import memory
from server.skills.anchors import records
from server.skills.anchors.mentions import mentions_in
from server.skills.library import Library
from tests.drills.checks import refusal
from tests.drills.scale import SEED, times
from tests.drills.work import lesson, obey, orders
from tests.support.shell import command_rule, is_read_only
from tests.support.transcripts import claude, claude_records, codex_records, hermes_records, pi_records
from tools.drivers.lsp_client import editor_on
from tools.scripted.model import ScriptedModel

pytestmark = pytest.mark.timeout(times(300, 3600))

EXAMPLES = times(100, 3_000)
ODD = [" ", "\n", "\r", "\t", "\0", "\ufeff", "\u2028", "\x85", "名", "İ", "😀", "\\", '"', "'", "x" * 300]
SHELL = "cat|git|log|ls|cd|pytest|rg|find|calc.py|..|/|~|~x|$(|)|`|${|}|<<|>|&&|;|&|#|*|[|]|-|--|=|::|{a,b}"
MARKDOWN = (
    "---|name:|description:|- |  |#|```|`|calc.py|add()|a::b|make |npm run |[|](|)|<!--|&a|*a|!!|{|>|: "
)
QUERY = "AND|OR|NOT|NEAR(|)|*|^|:|-|+|{|}|%|_|tables|rebuild|calc.py|C++|表"


def made_of(pieces):
    return st.lists(st.sampled_from([*pieces.split("|"), "|", *ODD, *" " * 5]), max_size=25).map("".join)


def fuzz(*strategies, examples=EXAMPLES):
    chosen = settings(max_examples=examples, suppress_health_check=list(HealthCheck))
    return lambda test: seed(SEED)(chosen(given(*strategies)(test)))


def json_with(*keys):
    leaves = st.none() | st.booleans() | st.integers() | st.sampled_from([*keys, *ODD, "${X}", "../x"])
    values = (
        leaves | st.lists(leaves, max_size=2) | st.dictionaries(st.sampled_from(keys), leaves, max_size=2)
    )
    return st.dictionaries(st.sampled_from(keys), values, max_size=3)


@fuzz(made_of(SHELL))
def test_any_command_line_can_be_judged_and_its_rule_covers_no_second_command(places, line):
    assert is_read_only(line, places) in (True, False)
    assert command_rule(line, places.root) != command_rule(f"{line}\ntouch x", places.root)
    if "'" not in line and "\\" not in line:
        assert not is_read_only(f"{line}\ntouch x", places)


@fuzz(made_of(MARKDOWN))
def test_any_skill_file_is_loaded_or_named_as_a_problem(places, text):
    file = places.store / "skills/fuzzed/SKILL.md"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(f"---\n{text}\n---\n{text}".encode())
    library = Library(places)
    assert library.get("fuzzed") or library.problems()
    assert all(mention.line >= 1 for mention in mentions_in(text))


@fuzz(made_of(MARKDOWN))
def test_an_entry_added_to_any_memory_leaves_what_was_there(text):
    with suppress(NightdeskError):
        assert memory.add(text, "workspace", "A new fact.").startswith(text.rstrip())


@fuzz(st.lists(json_with("version", "kind", "path", "paths", "sketch", "rival", "page"), max_size=3))
def test_any_record_of_anchors_is_read_or_refused(lines):
    with suppress(NightdeskError):
        text = "\n".join(json.dumps({"reference": "add"} | line) for line in lines)
        record = records.decode(text.encode(), "state/x.anchors")
        assert records.decode(records.encode(record), "state/x.anchors") == record


@fuzz(json_with("command", "args", "env", "url", "headers", "timeout", "disabled"))
def test_any_mcp_entry_is_understood_or_refused(tmp_path, entry):
    with suppress(NightdeskError):
        config = mcp.parse({"command": "serve"} | entry, tmp_path)
        assert config is None or config.command or config.url


@fuzz(st.sampled_from(["cases.csv", "cases.jsonl"]), made_of("input|expected|,|;|sep=|{|}|[|:|1e999|\\ud83d"))
def test_any_file_of_cases_is_read_or_refused(tmp_path, name, text):
    (tmp_path / name).write_bytes(f"{'input,expected' * name.endswith('csv')}\n{text}".encode())
    with suppress(NightdeskError):
        assert all("input" in row for row in read_cases(tmp_path / name, ["input"]))


def mutated(value, data):
    """The same JSON, with some of its values, at any depth, swapped for others."""
    if data.draw(st.integers(0, 11)) == 11:
        return data.draw(st.sampled_from([None, True, 0, 1e300, "", "\ud83d", "<a-b>", [], [[1]], {}, *ODD]))
    if isinstance(value, dict):
        return {key: mutated(inner, data) for key, inner in value.items()}
    return [mutated(inner, data) for inner in value] if isinstance(value, list) else value


def sharegpt_records(folder):
    turns = [("human", "Hi"), ("gpt", '<tool_call>{"name": 1}</tool_call>'), ("tool", "<tool_response>{}")]
    return [{"conversations": [{"from": speaker, "value": value} for speaker, value in turns]}]


@fuzz(
    st.sampled_from([claude_records, codex_records, pi_records, hermes_records, sharegpt_records]), st.data()
)
def test_any_transcript_gives_a_valid_history_or_names_its_bad_lines(places, records, data):
    file = claude(places.root, [mutated(record, data) for record in records(places.root)])
    with suppress(NightdeskError):
        for conversation in ConversationReader(places, proven, lambda *_: None).conversations(file):
            messages = [entry.message for entry in conversation.read()]
            calls = [call.id for message in messages for call in message.calls]
            assert [message.call_id for message in messages if message.role == "tool"] == calls
            assert len({*calls}) == len(calls)
            assert msgspec.json.encode(messages)


async def test_any_query_is_answered(workspace):
    queries = []
    fuzz(made_of(QUERY), examples=times(40, 1_000))(lambda query: queries.append(query))()
    with ScriptedModel(obey) as model:
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask(orders(("skill_manage", lesson("tables"))))
            for query in queries:
                for name in ("sessions.search", "skills.find"):
                    assert not await refusal(editor, name, query=query.replace("\0", "")), query
