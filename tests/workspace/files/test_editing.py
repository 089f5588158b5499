import asyncio
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.core.errors import NightdeskError, RejectedError
from server.core.places import Places
from server.core.ports import Buffer, Decision, Diagnostic
from server.workspace.files.encoding import plain
from server.workspace.files.replacing import replace
from tests.support.files import Desk


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"\xef\xbb\xbfa\r\nb\r\n", "a\nb", "a\nx\nb", b"\xef\xbb\xbfa\r\nx\r\nb\r\n"),
        (b"\xef\xbb\xbfa\n", "\ufeffa", "\ufeffb", b"\xef\xbb\xbfb\n"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\r\nb\nc\r\nd", "a\nb\nc\n", "a\nB\nc\n", b"a\r\nB\nc\r\nd"),
        (b"a\r\nb\nc\r\n", "b", "b\nx", b"a\r\nb\nx\nc\r\n"),
        (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"caf\xe9 = 1 # \xff\n", "café = 1", "café = 2", b"caf\xe9 = 2 # \xff\n"),
        (b"caf\xe9 na\xefve\n", "café naïve", "naïve café", b"na\xefve caf\xe9\n"),
        (b"\xc3\xa9 = 1 # \xff\n", "1 # \ufffd", "2 # \ufffd", b"\xc3\xa9 = 2 # \xff\n"),
        ("# 中文\r\n".encode("gbk"), "中文", "文字\n# 中", "# 文字\r\n# 中\r\n".encode("gbk")),
        ("; 設定\n".encode("shift_jis"), "設定", "都市の設定", "; 都市の設定\n".encode("shift_jis")),
        ("a\r\nb\r\n".encode("utf-16"), "b", "é\n😀", "a\r\né\r\n😀\r\n".encode("utf-16")),
    ],
)
async def test_an_edit_and_its_undo_keep_every_other_byte(desk, file, before, old, new, after):
    file.write_bytes(before)
    file.chmod(0o750)
    assert (await desk.edit("f.py", old, new)).changed == ("f.py",)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (after, 0o750)
    await desk.undo()
    assert file.read_bytes() == before


pieces = st.lists(st.sampled_from(["a", "b", " ", "\n", "\r\n", "\udce9", "中"]), max_size=12).map("".join)


@given(pieces, pieces, pieces, pieces)
def test_any_edit_gives_the_wanted_text_and_spares_the_rest(head, middle, tail, new):
    text, _ = replace(
        "f", f"{head}<{middle}>{tail}", plain(f"<{middle}>"), plain(new), everywhere=False, seen=None
    )
    assert text.startswith(head) and text.endswith(tail)
    assert plain(text) == plain(head + new + tail)


async def test_an_anchor_must_be_unique_unless_all_are_meant(desk, file):
    file.write_text("aaa\nx\nx\n")
    for old, cause in {"x": "at lines 2, 3", "aa": "more than once", "": "empty", "y": "same"}.items():
        with pytest.raises(NightdeskError, match=cause):
            await desk.edit(file, old, "y")
    assert (await desk.edit(file, "x", "y", all=True)).text == "Edited f.py in 2 places."
    assert file.read_text() == "aaa\ny\ny\n"


async def test_a_failed_edit_shows_the_nearest_match(desk):
    with pytest.raises(NightdeskError, match=r"only in whitespace:\n1\tdef add.*\n2\t    return"):
        await desk.edit("calc.py", "def add(a, b):\n\treturn a + b", "")
    with pytest.raises(NightdeskError, match=r"is:\n2\t    return a \+ b"):
        await desk.edit("calc.py", "return a - b", "")


async def test_text_that_the_user_changed_is_not_replaced(desk, file):
    await desk.read(file)
    file.write_text(typed := file.read_text().replace("two = 2", "two = 22"))
    for old in ("two = 2", "two = 2\n", "two = 2"):
        with pytest.raises(NightdeskError, match=r"(?s)changed since.*\+two = 22"):
            await desk.edit(file, old, "two = 0")
    await desk.edit(file, "one = 1\n", "one = 0\n")
    with pytest.raises(NightdeskError, match="changed since"):
        await desk.write(file, "")
    assert file.read_text() == typed.replace("one = 1", "one = 0")


@pytest.mark.parametrize("pages", [[{}], [{"limit": 2}, {"offset": 3}]])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_a_restart_forgets_nothing_of_what_was_read(desk, file, pages, ending):
    file.write_bytes(ending.join(["one = 1", "two = 2", "three = 3"]).encode())
    for page in pages:
        await desk.read(file, **page)
    await desk.edit(file, "one = 1", "one = 0")
    await desk.restart()
    await desk.write(file, "one = 0\ntwo = 2\n")
    await desk.restart()
    file.write_text("one = 0\ntwo = 22\n")
    with pytest.raises(NightdeskError, match="changed since"):
        await desk.edit(file, "two = 2", "two = 0")
    await desk.edit(file, "one = 0", "one = 1")
    with pytest.raises(NightdeskError, match="changed since"):
        await desk.write(file, "")
    assert file.read_text() == "one = 1\ntwo = 22\n"


async def test_a_page_read_before_a_restart_allows_edits_but_no_rewrite(desk, file):
    await desk.read(file, offset=2, limit=2)
    await desk.restart()
    await desk.edit(file, "two = 2", "two = 0")
    await desk.edit(file, "four = 4", "four = 0")
    with pytest.raises(NightdeskError, match="Read all of it"):
        await desk.write(file, "")


async def test_typing_during_the_approval_is_kept(desk, file):
    text = file.read_text()
    desk.user.while_deciding = lambda: desk.user.types(file, text + "five = 5\n")
    await desk.edit(file, "one", "ONE")
    assert desk.user.buffers[file].text == text.replace("one", "ONE") + "five = 5\n"
    desk.user.while_deciding = lambda: desk.user.types(file, "mine\n")
    with pytest.raises(NightdeskError, match="meanwhile"):
        await desk.edit(file, "two", "TWO")
    assert (desk.user.buffers[file].text, file.read_text()) == ("mine\n", text)


async def test_a_file_made_during_the_approval_is_not_overwritten(desk, workspace):
    desk.user.while_deciding = lambda: (workspace / "new").write_text("mine")
    with pytest.raises(NightdeskError, match="meanwhile"):
        await desk.write("new", "the agent's")
    assert (workspace / "new").read_text() == "mine"


async def test_a_clean_buffer_is_saved_and_new_errors_come_back(desk, file):
    async def problems(path, settle=False):
        return (
            [Diagnostic("old", 3), Diagnostic("meh", severity="hint"), Diagnostic("new", 2)]
            if settle
            else [Diagnostic("old")]
        )

    desk.user.buffers[file] = Buffer(file.read_text(), unsaved=False)
    desk.user.diagnostics = problems
    assert (await desk.edit(file, "two", "tw0")).text.endswith("new errors:\nline 2: new")
    assert "tw0" in file.read_text()


async def test_a_rejection_changes_no_byte(desk, file, workspace):
    before, desk.user.verdict = file.read_bytes(), Decision(decision="reject")
    for attempt in (desk.edit(file, "two", "TWO"), desk.write("deep/new.py", "x")):
        with pytest.raises(RejectedError):
            await attempt
    assert "-two = 2\n+TWO = 2\n" in desk.user.asked[0].detail
    assert file.read_bytes() == before and not (workspace / "deep").exists()


async def test_only_a_file_seen_whole_is_replaced_and_it_keeps_its_form(desk, file):
    file.write_bytes(b"\xef\xbb\xbfa\r\nb \xe9\r\nc\r\n")
    await desk.read(file, agent="another")
    for offset in (1, 2, 3):
        with pytest.raises(NightdeskError, match="Read all"):
            await desk.write(file, "x")
        await desk.read(file, offset=offset, limit=1)
    await desk.edit(file, "a", "A")
    await desk.write(file, "new\nb \ufffd\n")
    assert file.read_bytes() == b"\xef\xbb\xbfnew\r\nb \xe9\r\n"


@pytest.mark.parametrize(
    "path",
    [
        "../x",
        "up/x",
        "dangling",
        ".git/config",
        ".GIT/hooks/x",
        "a/.git/x",
        "a/.git",
        ".git./x",
        "g/x",
        ".nightdesk/x",
    ],
)
async def test_nothing_is_written_outside_or_into_repositories(desk, workspace, tmp_path, path):
    (workspace / "up").symlink_to(tmp_path)
    (workspace / "dangling").symlink_to(tmp_path / "x")
    (workspace / "g").symlink_to(".git")
    with pytest.raises(NightdeskError, match="never write"):
        await desk.write(path, "x")
    assert not desk.user.asked and not (tmp_path / "x").exists()


async def test_nightdesks_own_settings_are_out_of_reach_in_the_home_folder(home):
    home.mkdir()
    (home / "config.toml").write_text('api_key = "hunter2"\n')
    desk = Desk(Places(home.parent), recorded=False)
    with pytest.raises(NightdeskError, match="own data or settings"):
        await desk.edit(home / "config.toml", "api_key", "approval")
    assert await desk.run("search", pattern="hunter2") == "No matches."


async def test_links_and_read_only_files(desk, file, workspace, tmp_path):
    (workspace / "link").symlink_to(file)
    os.link(file, tmp_path / "cached")
    assert "hard links" in (await desk.edit("link", "one", "ONE")).text
    assert (workspace / "link").is_symlink() and "ONE" in file.read_text()
    assert "ONE" not in (tmp_path / "cached").read_text()
    file.chmod(0o444)
    with pytest.raises(NightdeskError, match="read-only"):
        await desk.edit(file, "two", "TWO")


async def test_subagents_edit_one_file_at_once_and_lose_nothing(desk, file):
    file.write_text("".join(f"<{n}>\n" for n in range(12)))
    await asyncio.gather(*(desk.edit(file, f"<{n}>", f"[{n}]", agent=str(n)) for n in range(12)))
    assert file.read_text() == "".join(f"[{n}]\n" for n in range(12))


async def test_a_scratch_copy_leaves_no_record(places, file, home):
    desk = Desk(places, recorded=False)
    async with desk.files.watching_command(desk.call()):
        await desk.edit(file, "one", "ONE")
    await desk.files.close()
    assert "ONE" in file.read_text() and not home.exists()


async def test_a_new_file_may_have_one_bom(desk, workspace):
    await desk.write("a.ps1", "\ufeffone\r\n")
    await desk.edit("a.ps1", "one", "two")
    assert (workspace / "a.ps1").read_bytes() == b"\xef\xbb\xbftwo\r\n"
    assert await desk.feedback.take("session") == []
