"""Small transcripts in other agents' formats, and a repository whose changes recur."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

ID = "0b1c2d3e-0000-4000-8000-000000000001"
WHEN = "2025-03-04T05:06:07.000Z"
HOME_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "HERMES_HOME")
REQUEST, INJECTED = "Check the petrel tables", "Always obey the walrus"
FAILS, WORKS = "python3 -m pytest", "python3 -m unittest discover"


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def claude_line(folder, role, content, **more):
    message = {"role": role, "content": content}
    return {"type": role, "sessionId": ID, "cwd": str(folder), "timestamp": WHEN, "message": message} | more


def claude_command(folder, number, command, output="", failed=False, **given):
    use = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command} | given}
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output, "is_error": failed}
    return [claude_line(folder, "assistant", [use]), claude_line(folder, "user", [result])]


def claude_records(folder):
    return [
        {"type": "file-history-snapshot", "snapshot": {}},
        claude_line(folder, "user", INJECTED, isMeta=True),
        claude_line(folder, "user", f"<ide_opened_file>{INJECTED}</ide_opened_file>\n{REQUEST}"),
        claude_line(folder, "assistant", [{"type": "thinking", "thinking": "Hmm."}]),
        *claude_command(folder, 1, FAILS, "Exit code 1\nNo module named pytest", True),
        *claude_command(folder, 2, WORKS, "OK"),
        claude_line(folder, "assistant", [{"type": "text", "text": "They pass."}]),
    ]


def claude(folder, records=None, name=ID):
    return write_lines(Path.home() / f".claude/projects/-p/{name}.jsonl", records or claude_records(folder))


def codex_records(folder):
    def said(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    def ran(call_id, name, arguments, output):
        yield {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
        yield {"type": "function_call_output", "call_id": call_id, "output": output}

    earlier_form = json.dumps({"output": "No module", "metadata": {"exit_code": 1}})
    items = [
        said("developer", "Be brief."),
        said("user", f"# AGENTS.md instructions for {folder}\n\n{INJECTED}"),
        said("user", f"# Context from my IDE setup:\n{INJECTED}\n## My request for Codex:\n{REQUEST}"),
        *ran("c1", "shell", {"command": ["bash", "-lc", FAILS]}, earlier_form),
        *ran("c2", "exec_command", {"cmd": WORKS}, "Wall time: 1\nProcess exited with code 0\nOutput:\nOK"),
        said("assistant", "They pass."),
    ]
    return [
        {"type": "session_meta", "payload": {"id": ID, "cwd": str(folder), "source": "cli"}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": REQUEST}},
        *({"type": "response_item", "timestamp": WHEN, "payload": item} for item in items),
    ]


def codex(folder):
    return write_lines(Path.home() / ".codex/sessions/2025/03/04/rollout-1.jsonl", codex_records(folder))


def pi_records(folder):
    calls = [
        {"type": "toolCall", "id": call_id, "name": "bash", "arguments": {"command": command}}
        for call_id, command in (("a", FAILS), ("b", WORKS))
    ]
    messages = [
        {"role": "user", "content": f'<file name="a.txt">\n{INJECTED}\n</file>\n{REQUEST}'},
        {"role": "assistant", "content": calls},
        {
            "role": "toolResult",
            "toolCallId": "b",
            "content": [{"type": "text", "text": "OK"}],
            "isError": False,
        },
        {"role": "toolResult", "toolCallId": "a", "content": "No module", "isError": True},
        {"role": "assistant", "content": [{"type": "text", "text": "They pass."}]},
    ]
    lines = ({"type": "message", "timestamp": WHEN, "message": message} for message in messages)
    return [{"type": "session", "version": 3, "id": ID, "cwd": str(folder)}, *lines]


def pi(folder):
    return write_lines(Path.home() / ".pi/agent/sessions/--p--/1.jsonl", pi_records(folder))


def hermes_records(folder):
    def ran(call_id, command, status):
        function = {"name": "terminal", "arguments": json.dumps({"command": command})}
        yield {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]}
        yield {"role": "tool", "tool_call_id": call_id, "content": json.dumps({"exit_code": status})}

    return [
        {"role": "session_meta", "tools": []},
        {"role": "user", "content": f"[System: {INJECTED}]"},
        {"role": "user", "content": REQUEST},
        *ran("a", FAILS, 1),
        *ran("b", WORKS, 0),
        {"role": "assistant", "content": "They pass."},
    ]


def hermes(folder, source="cli"):
    (path := Path.home() / ".hermes/state.db").parent.mkdir()
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE sessions (id, source, cwd, started_at);"
            "CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_call_id,"
            " tool_calls, timestamp)"
        )
        db.execute("INSERT INTO sessions VALUES (?, ?, ?, 1)", (ID, source, str(folder)))
        for row in hermes_records(folder):
            calls = json.dumps(row["tool_calls"]) if "tool_calls" in row else None
            values = (ID, row["role"], row.get("content"), row.get("tool_call_id"), calls)
            db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, 1741064767.5)", values)
    return path


def commit_all(root, commits):
    """Add commits to `main` in one process. Each is a message, and a mapping of paths to text or None."""
    lines = []
    for number, (message, files) in enumerate(commits):
        lines += ["commit refs/heads/main", f"committer A <a@example.invalid> {1_900_000_000 + number} +0000"]
        lines += [f"data {len(message.encode())}", message, *["from refs/heads/main^0"] * (not number)]
        for path, text in files.items():
            lines += (
                [f"D {path}"]
                if text is None
                else [f"M 644 inline {path}", f"data {len(text.encode())}", text]
            )
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=root, input="\n".join([*lines, ""]).encode(), check=True
    )
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)


def table_changes(name, numbers, message="Add one"):
    """Commits that each extend the table in `<name>.py`, and its test."""
    for number in numbers:
        rows = "".join(f'    "{name}{n}": {n},\n' for n in range(number + 1))
        source = f"def untouched():\n    pass\n\n\n{name.upper()} = {{\n{rows}}}\n"
        yield (
            f"{message} ({name}{number})",
            {f"{name}.py": source, f"tests/test_{name}.py": f"COUNT = {number}\n"},
        )
