import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.core.errors import ContextOverflowError, ModelError
from server.core.events import Reasoning, Spent, Text
from server.core.messages import ToolSpec
from server.core.settings import Settings
from server.models.local import find_local_servers
from server.models.text_calls import written_calls
from server.models.think_tags import ThinkTags
from tests.models.talk import Talk, chat_stream, png, sse, user
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.ollama import ScriptedOllama

LM_STUDIO = {"/api/v0/models": {"data": [{"id": "scripted", "state": "not-loaded"}]}}


@pytest.fixture
def server():
    with ScriptedOllama() as ollama:
        yield ollama


@pytest.mark.parametrize("setting", [None, 32_768])
async def test_a_cold_ollamas_window_is_known_before_the_first_request(server, connect, setting):
    assert (await connect(context_window=setting)).window == 4096
    assert not server.requests


async def test_a_request_that_ollama_would_cut_is_not_sent(provider, server, connect):
    with pytest.raises(ContextOverflowError, match=r"4,096 tokens.*OLLAMA_CONTEXT_LENGTH"):
        await Talk(user("word " * 5000)).step(await connect(provider))
    assert not server.requests


@pytest.mark.parametrize(("counted", "written"), [(4096, 1), (22, 1), (3500, 900)])
async def test_a_reply_to_a_request_that_was_cut_after_all_is_not_used(server, connect, counted, written):
    usage = sse({"usage": {"prompt_tokens": counted, "completion_tokens": written}})
    server.script, talk = [Say(stream=chat_stream({"content": "Hi"}) + usage)], Talk(user("word " * 3000))
    with pytest.raises(ContextOverflowError, match="It cut this request"):
        await talk.step(await connect())
    assert talk.emitted(Spent)


async def test_a_window_too_small_to_work_in_says_how_to_raise_it_and_the_change_is_seen(server, connect):
    talk = Talk(system="word " * 2500)
    with pytest.raises(ModelError, match=r"too small to work in.*OLLAMA_CONTEXT_LENGTH=32768"):
        await talk.step(await connect())
    server.context_length, server.pages["/api/ps"] = 32_768, {"models": []}
    await talk.step(model := await connect())
    assert (model.window, server.cut, talk.notices) == (32_768, [], [])


async def test_an_image_that_ollama_would_ignore_is_told_of(server, connect):
    talk = Talk(user("Look", images=(png(),)))
    await talk.step(await connect())
    assert "does not take an image" in talk.notices[0]
    assert "left out" in server.requests[0].last_user


async def test_lm_studio_tells_the_window_once_the_model_is_loaded(models):
    with ScriptedModel(pages=LM_STUDIO) as studio:
        settings = Settings(base_url=studio.url)
        await Talk().step(await models.get(settings))
        entry = {"id": "scripted", "state": "loaded", "loaded_context_length": 8192}
        studio.pages["/api/v0/models"] = {"data": [entry]}
        await models.get(settings)
        assert (await models.get(settings)).window == 8192


async def test_running_servers_are_found_and_nothing_is_loaded(server):
    with ScriptedModel(pages=LM_STUDIO) as studio, ScriptedModel() as other:
        ports = [int(each.url.rpartition(":")[2]) for each in (server, other, studio)]
        found = await find_local_servers(Settings(local_ports=(*ports, 0), api_key="secret"))
    assert [(each.name, each.base_url, each.models) for each in found] == [
        ("Ollama", f"{server.url}/v1", ["scripted"]),
        ("LM Studio", f"{studio.url}/v1", ["scripted"]),
    ]
    assert server.pages["/api/ps"] == {"models": []}
    assert not any("authorization" in seen.headers for seen in server.probes)


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("\n<think>Hmm <b>.</think>\n\nHello.", "Hello."),
        ("Hmm.\n</think>\n\nHello.", "Hello."),
        ("Hmm.</think>Hello.", "Hello."),
        ("The closing tag is </think>\nand it ends the reasoning.", None),
        ("<thing> is no tag", None),
        ("Strip `<think>` and `</think>` here.", None),
        ("The end is:\n```\n</think>\n```", None),
        ("<", None),
    ],
)
async def test_think_tags_are_reasoning(provider, server, connect, written, answer):
    server.script, talk = [Say(written)], Talk()
    assert (await talk.step(await connect(provider))).message.text == (answer or written)
    if "<think>Hmm" in written:
        shown = ["".join(event.text for event in talk.emitted(kind)) for kind in (Reasoning, Text)]
        assert shown == ["Hmm <b>.", "Hello."]


@given(st.sets(st.integers(0, 40)))
def test_think_tags_are_found_wherever_the_stream_is_cut(cuts):
    text, said, thought = " <think>a </thin < b</think>\n c </think>", [], []
    tags = ThinkTags(said.append, thought.append)
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        tags.feed(text[start:end])
    tags.end()
    assert ("".join(thought), "".join(said)) == ("a </thin < b", "c </think>")


WRITE = ToolSpec("write", "", {"properties": {"text": {"type": "string"}, "line": {"type": "integer"}}})
ARGUMENTS = {"text": "12", "line": 3}
JSON = json.dumps({"name": "write", "arguments": ARGUMENTS})
XML = "<function=write>\n<parameter=text>\n12\n</parameter>\n<parameter=line>\n3\n</parameter>\n</function>"


@pytest.mark.parametrize(
    ("written", "said", "count"),
    [
        (f"I will.\n\n{XML}\n</tool_call>", "I will.", 1),
        (f"<tool_call>\n{XML}\n</tool_call>\n<tool_call>{JSON}</tool_call>", "", 2),
        (f"I will. <tool_call>\n{JSON}", "I will.", 1),
        (JSON.replace("arguments", "parameters"), "", 1),
        (f"```json\n{JSON}\n```", "", 1),
        ("I will." + f"[TOOL_CALLS]write[ARGS]{json.dumps(ARGUMENTS)}" * 2, "I will.", 2),
    ],
)
async def test_a_call_written_as_text_is_a_call(provider, server, connect, written, said, count):
    server.script, talk = [Say(written, reasoning="Hmm.")], Talk()
    message = (await talk.step(model := await connect(provider), tools=[WRITE])).message
    assert message.text == said
    assert [(call.name, json.loads(call.arguments)) for call in message.calls] == [
        ("write", ARGUMENTS)
    ] * count
    await talk.step(model, tools=[WRITE])
    assert server.requests[1].results == ["contents"] * count


@pytest.mark.parametrize(
    "text",
    [
        f"The format is:\n```xml\n<tool_call>{JSON}</tool_call>\n```",
        f"Write `<tool_call>{JSON}</tool_call>`",
        "Qwen wraps calls in <tool_call> tags.",
        '{"name": "left-pad", "parameters": {}}',
        f"For example: {JSON}",
        f"For example:\n```json\n{JSON}\n```\nThat is all.",
        "Mistral starts with [TOOL_CALLS] instead.",
    ],
)
def test_a_call_that_is_only_spoken_of_is_not_run(text):
    assert written_calls(text, [WRITE]) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        f"<tool_call>{JSON[:-1]}",
        XML[:-20],
        f"{XML}\nIt worked.",
        f"[TOOL_CALLS][{JSON}]",
        f"I will.\n```json\n{JSON}\n```\n",
    ],
)
def test_a_call_that_cannot_be_read_gets_broken_arguments_so_that_the_model_is_asked_again(text):
    ((name, arguments),) = written_calls(text, [WRITE]).calls
    assert name == "write"
    with pytest.raises(ValueError):
        json.loads(arguments)
