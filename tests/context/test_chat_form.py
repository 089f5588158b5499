import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.context.chat_form import from_chat, to_chat
from server.core.errors import NightdeskError


def call(call_id, name="shell", arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def test_a_clean_chat_goes_there_and_back():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    chat = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Look"}, image]},
        {"role": "assistant", "content": "", "tool_calls": [call("a", arguments='{"command": "ls"}')]},
        {"role": "tool", "content": "x.py", "tool_call_id": "a"},
        {"role": "assistant", "content": "One file."},
    ]
    system, messages = from_chat(chat)
    assert to_chat(system, messages) == chat
    assert messages[0].text == ""
    assert not any(message.evidence for message in messages)


def test_older_and_looser_forms_are_read():
    _, messages = from_chat(
        [
            {"role": "Human", "content": ["a", {"type": "input_text", "text": "b"}]},
            {"role": "assistant", "content": None, "function_call": {"name": "a.b", "arguments": {"x": "é"}}},
            {"role": "function", "name": "a.b", "content": {"ok": True}},
            {"role": "tool", "tool_call_id": "gone", "content": "stray"},
        ]
    )
    assert [message.content for message in messages] == ["a\nb", "", '{"ok": true}', "[Tool result]\nstray"]
    assert (messages[1].calls[0].name, messages[1].calls[0].arguments) == ("a_b", '{"x": "é"}')


def test_results_go_to_their_own_calls_in_whatever_order_they_come():
    _, messages = from_chat(
        [
            {"role": "assistant", "tool_calls": [call("a"), call("b"), call("c")]},
            {"role": "tool", "tool_call_id": "b", "content": "B"},
            {"role": "assistant", "content": "Still waiting."},
            {"role": "tool", "tool_call_id": "a", "content": "A"},
        ]
    )
    assert [(m.call_id, m.text[:9], m.outcome) for m in messages[1:4]] == [
        ("a", "A", "ok"),
        ("b", "B", "ok"),
        ("c", "No result", "failed"),
    ]


@pytest.mark.parametrize("entry", ["text", {"content": "x"}, {"role": "assistant", "tool_calls": "x"}])
def test_a_message_that_cannot_be_read_is_named(entry):
    with pytest.raises(NightdeskError, match="essage 2"):
        from_chat([{"role": "user", "content": "hi"}, entry])


ids = st.sampled_from(["a", "b", "", None, "call_0", "a b", 7])
entries = st.fixed_dictionaries(
    {"role": st.sampled_from(["system", "user", "assistant", "tool"]), "content": st.uuids().map(str)},
    optional={"tool_calls": st.lists(ids.map(call), max_size=3), "tool_call_id": ids},
)


@given(st.lists(entries, max_size=12))
def test_any_chat_gives_valid_pairs_and_loses_no_text(chat):
    system, messages = from_chat(chat)
    waiting, used = [], []
    for message in messages:
        if message.role == "tool":
            assert waiting.pop(0) == message.call_id
        else:
            assert not waiting
            waiting = [each.id for each in message.calls]
            used += waiting
    assert not waiting
    assert len(set(used)) == len(used)
    kept = system + "".join(message.content for message in messages)
    assert all(entry["content"] in kept for entry in chat)
