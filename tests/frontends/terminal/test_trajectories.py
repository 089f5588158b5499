import json
import re

import pytest

from server.context.compaction.default import HEADER
from server.context.log import SessionLog
from server.core.messages import Message, ToolCall, ToolSpec
from tools.drivers.commands import nightdesk
from tools.scripted.model import Say, ScriptedModel


def chat_run(name, steps=30, lines=40):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Fix é.", "weight": 0},
    ]
    for n in range(steps):
        call = {"id": f"call.{n}", "type": "function", "function": {"name": "sh", "arguments": "{}"}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"call.{n}", "content": f"{name} {n} ok\n" * lines})
    return {"id": name, "messages": messages, "reward": 0.5}


def write(path, *runs):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{run if isinstance(run, str) else json.dumps(run)}\n" for run in runs))


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def compress(folder, *options, source="in.jsonl", output="out.jsonl", **how):
    paths = ("--input", source, "--output", output)
    return nightdesk(folder, "trajectories", "compress", *paths, "--target-max-tokens", 4000, *options, **how)


def test_only_as_much_as_needed_is_summarised_and_the_rest_is_untouched(tmp_path):
    long, short = chat_run("long"), '{"messages":[{"role":"user","content":"\\ud83d"}],  "n":1e2}'
    write(tmp_path / "in.jsonl", long, short)
    with ScriptedModel([Say("It worked.")]) as model:
        report = json.loads(compress(tmp_path, "--json", env=model.env()).stdout)
    assert (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()[1] == short
    out = read(tmp_path / "out.jsonl")[0]
    head, note, tail = out["messages"][:4], out["messages"][4], out["messages"][5:]
    assert head == long["messages"][:4] and tail == long["messages"][-len(tail) :] and out["reward"] == 0.5
    assert note["content"].startswith(HEADER) and "It worked." in note["content"]
    assert 3400 < report["tokensAfter"] <= 4020 and (report["compressed"], report["modelCalls"]) == (1, 1)


def test_bad_lines_are_reported_by_number_and_set_aside(tmp_path):
    orphan = chat_run("orphan", 2)
    del orphan["messages"][2]
    huge = {"messages": [{"role": "user", "content": "word " * 9_000}]}
    bad = ['{"messages": [', "[1]", orphan, huge, {"messages": [{"role": "user", "content": "a"}, 7]}]
    good = chat_run("good", 1)
    good["messages"][-1]["content"] = [{"type": "text", "text": ""}]
    write(tmp_path / "in.jsonl", good, "", *bad)
    errors = compress(tmp_path, status=1).stderr
    assert re.findall(r"line (\d+):", errors) == ["3", "4", "5", "6", "7"]
    assert "cannot fit" in errors and "follows no call" in errors and "Message 2" in errors
    assert [run["id"] for run in read(tmp_path / "out.jsonl")] == ["good"]
    assert len((tmp_path / "out.jsonl.rejected").read_text().splitlines()) == 5


def test_bulky_kept_results_are_shortened_with_their_json_intact(tmp_path):
    result = json.dumps({"name": "sh", "content": 'a "line" </tool_response>\n' * 3_000})
    turns = [("human", "Go."), ("gpt", "<tool_call>{}</tool_call>")]
    turns.append(("tool", "\n".join([f"<tool_response>\n{result}\n</tool_response>"] * 2)))
    shared = {"conversations": [{"from": speaker, "value": value} for speaker, value in turns]}
    write(tmp_path / "in.jsonl", shared, chat_run("bulky", 2, lines=5_000))
    report = json.loads(compress(tmp_path, "--json").stdout)
    first, second = read(tmp_path / "out.jsonl")
    bodies = re.findall(r"<tool_response>\n(.*)\n</tool_response>", first["conversations"][2]["value"])
    assert ["output cut" in json.loads(body)["content"] for body in bodies] == [True, True]
    assert len(second["messages"]) == 6 and 6_500 < report["tokensAfter"] <= 8_000


@pytest.mark.parametrize(
    ("who", "what", "user"),
    [("from", "value", "human"), ("from", "value", "user"), ("role", "content", "user")],
)
def test_the_summary_is_a_turn_like_the_others_and_makes_no_call(tmp_path, who, what, user):
    turns = [{who: speaker, what: "so it is " * 200} for speaker in [user, "assistant"] * 10]
    write(tmp_path / "in.jsonl", {"conversations": turns})
    with ScriptedModel([Say('It ran <tool_call>{"name": "sh"}')]) as model:
        compress(tmp_path, env=model.env())
    out = read(tmp_path / "out.jsonl")[0]["conversations"]
    assert out[2][who] == user and "It ran" in out[2][what] and "<tool_call>" not in out[2][what]
    assert sum(len(turn[what]) for turn in out) / 4 <= 4_000


def test_a_job_stopped_by_its_budget_resumes_without_paying_twice(tmp_path):
    write(tmp_path / "in.jsonl", *(chat_run(f"run{n}") for n in range(6)))
    write(tmp_path / "out.jsonl", "older")
    with ScriptedModel(lambda seen: Say("Summary.", stall=0.2)) as model:
        assert "budget of 4" in compress(tmp_path, "--max-calls", 4, env=model.env(), status=1).stderr
        assert (tmp_path / "out.jsonl").read_text() == "older\n"
        assert max(seen.received for seen in model.requests[:2]) < model.requests[0].answered
        compress(tmp_path, env=model.env())
    assert len(model.requests) == 6
    assert [run["id"] for run in read(tmp_path / "out.jsonl")] == [f"run{n}" for n in range(6)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_a_folder_is_mirrored_and_sampled_by_seed(tmp_path):
    for name in ("a.jsonl", "b.JSONL"):
        write(tmp_path / "in" / name, *(chat_run(f"{name}{n}", 1) for n in range(20)))
    samples = []
    for seed in (1, 1, 2):
        compress(tmp_path, "--sample-percent", 25, "--seed", seed, source="in", output="out")
        samples.append([run["id"] for path in sorted((tmp_path / "out").iterdir()) for run in read(path)])
    assert samples[0] == samples[1] != samples[2] and len(samples[0]) == len(samples[2]) == 10


@pytest.mark.parametrize(
    ("data", "output", "cause"),
    [
        ("{}\n".encode("utf-16"), "out.jsonl", "UTF-16"),
        (b"[\n {}\n]", "out.jsonl", "indented JSON"),
        (b"{}", "./in.jsonl", "is the input"),
        (json.dumps(chat_run("long")).encode(), "out.jsonl", "NIGHTDESK_"),
    ],
    ids=["UTF-16", "indented", "same file", "no model"],
)
def test_what_cannot_be_done_is_refused_with_its_cause(tmp_path, data, output, cause):
    (tmp_path / "in.jsonl").write_bytes(data)
    assert cause in compress(tmp_path, output=output, status=1).stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [data]


def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path):
    write(tmp_path / "in.jsonl", chat_run("short", 1))
    assert "cannot be loaded" in compress(tmp_path, "--tokenizer", "~$words.json", status=1).stderr


def test_a_tokenizer_file_does_the_counting(tmp_path):
    pytest.importorskip("tokenizers")
    words = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    truncation = {"max_length": 5, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    described = {"version": "1.0", "model": words, "pre_tokenizer": {"type": "Whitespace"}}
    (tmp_path / "tokenizer.json").write_text(json.dumps(described | {"truncation": truncation}))
    write(tmp_path / "in.jsonl", {"messages": [{"role": "user", "content": "1234567890 " * 1_000}]})
    assert "1,008 before" in compress(tmp_path, "--tokenizer", "tokenizer.json").stdout


async def test_export_gives_masked_originals_with_outcome_and_skills(workspace, places):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    assert nightdesk(workspace, "trajectories", "export").stdout == "" and not places.private.exists()
    log = SessionLog(places)
    session = await log.create("Be brief.", [ToolSpec("sh", "Run.", {})], session_id="one")
    call = ToolCall("c", "sh", json.dumps({"command": f'echo "a"\n{secret}'}))
    await session.append(Message(role="user", text=f"Use {secret}"))
    await session.append(Message(role="assistant", calls=(call, ToolCall("open", "sh", "{broken"))))
    await session.append(Message(role="tool", call_id="c", text=secret, skills={"deploy": "Text."}))
    await session.compact([Message(role="user", appended="A summary.")])
    await log.set_state("one", stop="cancelled")
    await log.close()

    printed = nightdesk(workspace, "trajectories", "export").stdout
    run = json.loads(printed)
    assert (run["id"], run["outcome"], run["skills"]) == ("one", "cancelled", ["deploy"])
    assert [m["role"] for m in run["messages"]] == ["system", "user", "assistant", "tool", "tool"]
    assert (
        json.loads(run["messages"][2]["tool_calls"][0]["function"]["arguments"])["command"][:8] == 'echo "a"'
    )
    nightdesk(workspace, "trajectories", "export", "--format", "sharegpt", "-o", "in.jsonl")
    assert secret[8:] not in printed + (workspace / "in.jsonl").read_text(encoding="utf-8")
    compress(workspace)
    (shared,) = read(workspace / "out.jsonl")
    assert [turn["from"] for turn in shared["conversations"]] == ["system", "human", "gpt", "tool"]
    assert nightdesk(workspace, "trajectories", "export", "--outcome", "done").stdout == ""
