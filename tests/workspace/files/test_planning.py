import json

import pytest

from server.agent.tools.editing import EditArguments, WriteArguments, plan_edit, plan_write
from server.core.errors import NightdeskError
from server.core.messages import Message
from server.core.text import clip


async def test_several_edits_are_made_all_or_none(desk, file):
    before = file.read_text()
    edits = [
        {"old": "two", "new": "2wo"},
        {"old": "2wo = 2", "new": "x"},
        {"old": " = ", "new": "=", "all": True},
    ]
    with pytest.raises(NightdeskError, match="edit 4 failed"):
        await desk.run("edit_file", path="f.py", edits=[*edits, {"old": "five", "new": ""}])
    for mixed in ({"old": "one"}, {"old": "one", "new": "1", "edits": edits}, {}):
        with pytest.raises(NightdeskError, match="either"):
            await desk.run("edit_file", path="f.py", **mixed)
    assert file.read_text() == before
    await desk.read(file)
    await desk.run("edit_file", path="f.py", edits=edits)
    assert (file.read_text(), len(desk.user.asked)) == ("one=1\nx\nthree=3\nfour=4\n", 1)
    await desk.restart()
    await desk.write(file, "")


async def test_a_plan_builds_on_pending_edits_and_does_nothing(desk, file, workspace):
    edit, write = (plan_edit, EditArguments), (plan_write, WriteArguments)
    before, pending = file.read_text(), {}
    await desk.read(file)
    for (prepare, shape), arguments in [
        (edit, {"path": "f.py", "old": "two = 2", "new": "two = 22"}),
        (edit, {"path": "f.py", "old": "two = 2", "new": "two = 3"}),
        (write, {"path": "new.py", "content": "a\n"}),
        (write, {"path": "new.py", "content": "b\n"}),
        (edit, {"path": "new.py", "old": "b", "new": "c"}),
    ]:
        plan = await prepare(desk.files, shape(**arguments), desk.call(), pending)
        pending[plan.document.path] = plan.after
    assert pending == {file: before.replace("= 2", "= 32"), workspace / "new.py": "c\n"}
    assert file.read_text() == before and not desk.user.asked and not (workspace / "new.py").exists()


@pytest.mark.parametrize("new", ["two = 2\nx = 0", "x = 0\ntwo = 2", "two = 2 + 1"])
async def test_a_retried_edit_lands_once(desk, file, new):
    before = file.read_text()
    assert (await desk.edit(file, "two = 2", new)).locations[0].line == 2
    assert not (await desk.edit(file, "two = 2", new)).changed
    assert file.read_text() == before.replace("two = 2", new)


@pytest.mark.parametrize(
    "stand_in",
    [
        "# ... rest of the code unchanged ...",
        "# ... rest unchanged",
        "    // ... existing code ...",
        "/* Rest of the file remains the same */",
        "<!-- other sections omitted for brevity -->",
        "# (remaining functions unchanged)",
        "// keep existing imports here",
        "# Everything below is unchanged",
        "# ... load and save unchanged ...",
        "/* ...snip... */",
        "# [... truncated ...]",
        clip("x" * 99, 10),
        "x[… the rest of this line is left out; search can show any part]",
        "[Lines 1-2 of 4. Continue with offset=3.]",
    ],
)
async def test_nothing_is_written_in_place_of_code(desk, file, stand_in):
    await desk.read(file)
    for attempt in (desk.write(file, f"one = 0\n{stand_in}\n"), desk.edit(file, "two = 2", stand_in)):
        with pytest.raises(NightdeskError, match=r"in place of code|not shown"):
            await attempt
    assert not desk.user.asked


@pytest.mark.parametrize(
    "line",
    ["...", "# Leave the file unchanged if it is empty.", "# Other methods", "...rest,", "# unchanged"],
)
async def test_ordinary_lines_are_no_placeholders(desk, file, line):
    assert (await desk.edit(file, "two = 2", line)).changed


async def test_a_notebook_stays_valid(desk, workspace):
    await desk.write("a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": ["x = 1"]}]}))
    for old, new in [("x = 1", 'x = "a"'), ("x = 1", "x\ny"), ('"source"', '"text"')]:
        with pytest.raises(NightdeskError, match="valid JSON"):
            await desk.edit("a.ipynb", old, new)
    assert (await desk.edit("a.ipynb", "x = 1", "x = 2")).changed


@pytest.mark.parametrize("data", ["x # não".encode("latin-1"), b"x # \xc3\xa9 \xff"])
async def test_a_letter_that_cannot_be_written_exactly_is_refused(desk, file, data):
    file.write_bytes(data)
    with pytest.raises(NightdeskError, match="中"):
        await desk.edit(file, "x", "中")
    assert file.read_bytes() == data and not desk.user.asked


async def test_a_misread_greek_file_takes_no_greek(desk, file):
    file.write_bytes("x # Υπολογίζει το σύνολο".encode("cp1253"))
    with pytest.raises(NightdeskError, match="Not changed"):
        await desk.edit(file, "x", "γεια")


async def test_only_new_syntax_errors_are_reported(desk, file):
    file.write_text("def f():\n    return 1\n\n\ndef g():\n    return 2\n")
    assert (await desk.edit(file, "def g():", "def g(:")).text.endswith("after:\nline 5: def g(:")
    assert "syntax" not in (await desk.edit(file, "return 1", "x = 1\n    return x")).text
    assert (await desk.edit(file, "x = 1", "x = = 1")).text.endswith("after:\nline 2: x = = 1")


async def test_a_formatter_makes_no_edit_stale_but_the_user_does(desk, file):
    file.write_text("one = 1;\n\ntwo = 2;\n\nthree = 3;\n")
    await desk.read(file)
    file.write_text(file.read_text().replace("1;", "11;"))
    async with desk.files.seen.following_command(desk.call()):
        file.write_text(file.read_text().replace("2;", "2").replace("3;", "3"))
    file.write_text(file.read_text().replace("3", "33"))
    await desk.edit(file, "two = 2", "two = 0")
    for old in ("one = 1", "three = 3"):
        with pytest.raises(NightdeskError, match="changed since"):
            await desk.edit(file, old, "x")
    assert file.read_text() == "one = 11;\n\ntwo = 0\n\nthree = 33\n"


async def test_what_a_command_added_must_be_read_before_a_rewrite(desk, file):
    await desk.read(file)
    async with desk.files.seen.following_command(desk.call()):
        file.write_text(file.read_text() + "five = 5\n")
    with pytest.raises(NightdeskError, match="Read all"):
        await desk.write(file, "")


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("by", ["search", "briefing"])
async def test_excerpts_can_be_edited_unread_and_can_go_stale(desk, file, by, restart):
    if by == "search":
        await desk.run("search", pattern="^two", context=1)
    else:
        text = desk.files.seen.show(desk.call(), await desk.files.documents.load(file), [range(3)])
        desk.messages.append(Message(role="user", text="Go", appended=text))
    if restart:
        await desk.restart()
    file.write_text(file.read_text().replace("2", "22"))
    await desk.edit(file, "one = 1", "one = 0")
    with pytest.raises(NightdeskError, match="changed since"):
        await desk.edit(file, "two = 2", "two = 0")


async def test_an_excerpt_teaches_only_the_changes_that_it_shows(desk, file):
    await desk.read(file)
    file.write_text(file.read_text().replace("1", "11").replace("4", "44"))
    await desk.run("search", pattern="^one", context=1)
    await desk.edit(file, "one = 1", "one = 2")
    with pytest.raises(NightdeskError, match="changed since"):
        await desk.edit(file, "four = 4", "four = 0")
