import re
from base64 import b64encode
from random import Random
from string import ascii_letters, digits

import pytest

from server.core.errors import NightdeskError
from server.core.places import Places
from tests.support.files import Desk

KEY = "ghp_" + "".join(Random(1).choices(ascii_letters + digits, k=36))


@pytest.fixture(autouse=True)
def keyed(file):
    file.write_text(f'TOKEN = "{KEY}"  # old\nx = 1\n')


async def test_no_tool_shows_a_key(desk, file):
    shown = [await desk.read(file), await desk.run("outline", path="f.py")]
    shown += [await desk.run("search", pattern="TOKEN", context=context) for context in (0, 2)]
    with pytest.raises(NightdeskError) as near_miss:
        await desk.edit(file, 'TOKEN = "ghp_"  # old', "")
    for text in (*shown, str(near_miss.value)):
        assert "[masked" in text and KEY[4:12] not in text


async def test_no_part_of_a_key_shows_where_a_line_is_cut(desk, workspace):
    for number in range(30):
        (workspace / f"{number}.txt").write_text(f"wanted {'- ' * 135}{KEY} {'- ' * 4_832}{KEY} and on\n")
    assert KEY[4:10] not in await desk.run("search", pattern="wanted") + await desk.read("0.txt")


async def test_the_middle_of_a_private_key_is_masked(desk, workspace):
    body = [b64encode(Random(n).randbytes(48)).decode() for n in range(20)]
    label = "RSA PRIVATE KEY-----"
    (workspace / "notes").write_text("\n".join([f"-----BEGIN {label}", *body, f"-----END {label}\n"]))
    assert "[masked" in await desk.read("notes", offset=9, limit=2)
    assert body[9] not in await desk.run("search", pattern=re.escape(body[9][:9]))


@pytest.mark.parametrize("restart", [False, True])
async def test_an_edit_keeps_a_masked_value_and_writes_no_mask(desk, file, restart):
    line = (await desk.read(file, limit=9)).splitlines()[0].removeprefix("1\t")
    await desk.edit(file, line, line.replace("old", "new"))
    if restart:
        await desk.restart()
    await desk.write(file, f"{line}\ny = 2\n")
    assert file.read_text() == f'TOKEN = "{KEY}"  # old\ny = 2\n'
    with pytest.raises(NightdeskError, match="does not hold"):
        await desk.write("other.py", line)


async def test_a_secrets_file_that_the_user_allowed_is_shown_as_it_is(desk, workspace):
    (workspace / ".env").write_text(f"TOKEN={KEY}\n")
    assert KEY in await desk.read(".env") and len(desk.user.asked) == 1


async def test_a_search_of_the_home_folder_shows_no_key(tmp_path):
    for name in (".ssh/id_work", ".aws/credentials", ".config/gh/hosts.yml", ".bashrc", ".zsh_history"):
        (path := tmp_path / "me" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"token: {KEY}\n")
    found = await Desk(Places(tmp_path / "me"), recorded=False).run("search", pattern="token")
    assert ".bashrc:1:token: [masked" in found and KEY[4:12] not in found
