import os
from base64 import b64decode

import pytest

from server.core.errors import NightdeskError, RejectedError
from server.core.ports import Decision
from server.guard.secrets.files import is_secret_file
from server.workspace.files.bounds import from_git_bash


async def test_lines_are_numbered_and_paged_and_nothing_is_created(desk, file, home):
    assert (
        await desk.read("f.py", offset=2, limit=1) == "2\ttwo = 2\n[Lines 2-2 of 4. Continue with offset=3.]"
    )
    with pytest.raises(NightdeskError, match="only 4 lines"):
        await desk.read("f.py", offset=5)
    assert await desk.feedback.take("session") == []
    assert (await desk.undo()).message == "There is nothing to undo."
    await desk.files.forget("session")
    assert not home.exists()


async def test_a_windows_file_reads_like_a_clean_one(desk, file):
    file.write_bytes(b"\xef\xbb\xbfa\r\nb\x0cc\r\n")
    assert await desk.read(file) == "1\ta\n2\tb\x0cc"


async def test_the_unsaved_buffer_is_what_is_read(desk, file):
    desk.user.types(file, "typed\n")
    assert await desk.read(file) == "1\ttyped"


@pytest.mark.parametrize("content", ["x" * 3_000_000, "word\n" * 500_000, ("y" * 900 + "\n") * 500], ids=len)
async def test_a_page_fits_the_models_window(desk, file, content):
    file.write_text(content)
    assert 5_000 < len(await desk.read(file, limit=10**30)) <= desk.call().output_limit


async def test_a_gigabyte_is_read_in_pages_and_never_edited(desk, file):
    file.write_text("".join(f"row {n}\n" for n in range(1, 300_000)))
    os.truncate(file, 1 << 30)
    assert (await desk.read(file, offset=250_000, limit=2)).startswith(
        "250000\trow 250000\n250001\trow 250001\n["
    )
    with pytest.raises(NightdeskError, match="limit"):
        await desk.edit(file, "row 1\n", "")


async def test_what_is_not_text_is_refused_by_name(desk, workspace, file):
    (workspace / "a.so").write_bytes(b"\x7fELF\0\0")
    (workspace / "loop").symlink_to("loop")
    os.mkfifo(workspace / "pipe")
    causes = {"a.so": "binary", "pipe": "pipe", ".": "folder", "F.py": "Similar.*f.py", "loop": "opened"}
    for path, cause in (causes | {"f.py/x": "opened", "a\0": "NUL", "n" * 300: "opened"}).items():
        with pytest.raises(NightdeskError, match=cause):
            await desk.read(path)


async def test_secrets_and_outside_files_need_a_yes_also_through_links(desk, workspace, tmp_path):
    (workspace / ".env").write_text("KEY=hunter2\n")
    (tmp_path / "outside").write_text("private\n")
    (workspace / "harmless").symlink_to(".env")
    (workspace / "up").symlink_to(tmp_path)
    desk.user.verdict = Decision(decision="reject")
    for path in (".env", "harmless", "../outside", "up/outside"):
        with pytest.raises(RejectedError):
            await desk.read(path)
    desk.mode = "edits"
    with pytest.raises(RejectedError):
        await desk.edit(".env", "KEY=hunter", "KEY=")
    desk.user.verdict = Decision(decision="once")
    assert await desk.read("harmless") == "1\tKEY=hunter2"


async def test_an_image_is_shown_as_the_type_that_it_really_has(desk, workspace):
    (workspace / "shot.PNG").write_bytes(data := b"\xff\xd8\xff\xe0\0\x10JFIF\0")
    (image,) = (await desk.read("shot.PNG")).images
    assert (image.media_type, b64decode(image.data)) == ("image/jpeg", data)


def test_a_git_bash_path_names_its_drive():
    given = ["/c/x", "/d", "/cygdrive/e/y", "/code/x", "c/x"]
    assert [*map(from_git_bash, given)] == ["C:/x", "D:/", "E:/y", "/code/x", "c/x"]


async def test_background_output_needs_no_yes(desk, places):
    (output := places.create_private() / "output").mkdir()
    (output / "1.log").write_text("ready\n")
    assert await desk.read(output / "1.log") == "1\tready"
    assert not desk.user.asked


def test_secrets_are_told_from_their_lookalikes():
    assert all(
        map(is_secret_file, ["a/.ENV", ".env.local", "prod.env", "x/.ssh/config", "tls.key", "id_rsa"])
    )
    assert not any(
        map(is_secret_file, [".env.example", "id_rsa.pub", "secrets.py", "env.py", ".env/lib/a.py"])
    )
