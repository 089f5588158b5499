import asyncio
import random
import shutil
import sqlite3
from array import array
from contextlib import closing

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.core.errors import NightdeskError
from server.workspace.index import Located, build, sources
from server.workspace.index.outlines import analyse
from tools.drivers.commands import git

RECEIPT = "send_receipt sends an empty body"


def builders():
    return [
        child for child in psutil.Process().children() if "server.workspace.index.build" in child.cmdline()
    ]


def contents(file):
    """The postings, by path and by commit in place of ids."""
    found = set()
    with closing(sqlite3.connect(file)) as db:
        for table, holders in (("file", "id, path FROM files"), ("commit", "id, hash FROM commits")):
            names = dict(db.execute(f"SELECT {holders}"))
            for key, blob in db.execute(f"SELECT * FROM {table}_postings"):
                postings = list(array("I", blob))
                assert postings == sorted(postings)
                found |= {(key, names[posting >> 8], posting & 255) for posting in postings}
    return found


async def test_nothing_is_created_before_the_first_refresh(shop, home):
    assert await shop.index.locate(RECEIPT) == Located()
    await shop.index.forget("nobody")
    assert not home.exists()
    shop.write({"msgspec.py": "raise SystemExit('The workspace was imported.')\n"})
    await asyncio.gather(shop.index.refresh(), shop.index.refresh())
    assert (await shop.index.locate(RECEIPT)).files[0] == "shop/mail.py"


async def test_updates_give_the_same_index_as_a_first_build(shop, monkeypatch):
    monkeypatch.setattr(build, "_BATCH_CHARACTERS", 60)
    chance = random.Random(1)
    for step in range(12):
        for _ in range(3):
            name, words = f"m{chance.randrange(5)}.py", chance.sample(["tax", "fee", "sum", "due"], 2)
            shop.write({name: chance.choice(["", "\0", "def {}_{}():\n    pass\n".format(*words)])})
        (shop.root / f"m{chance.randrange(5)}.py").unlink(missing_ok=True)
        shop.commit(f"Change {words[0]}", {"step": str(step)})
        if step % 5 == 4:
            git(shop.root, "reset", "-q", "--hard", "HEAD~2")
        await shop.update()
    updated = contents(shop.file)
    shop.file.unlink()
    await shop.update()
    assert updated and updated == contents(shop.file)


async def test_a_file_with_the_same_content_is_not_analysed_again(shop, monkeypatch):
    await shop.update()
    analysed = []
    monkeypatch.setattr(build, "analyse", lambda name, text: analysed.append(name) or analyse(name, text))
    (shop.root / "shop/cart.py").touch()
    shop.write({"shop/mail.py": "changed = True\n"})
    await shop.update()
    assert analysed == ["shop/mail.py"]


async def test_each_worktree_has_its_own_index_until_it_is_deleted(shop, tmp_path, open_project):
    git(shop.root, "worktree", "add", "-q", str(tmp_path / "other"))
    other = open_project(tmp_path / "other")
    (other.root / "shop/mail.py").rename(other.root / "shop/post.py")
    await other.index.refresh()
    await shop.update()
    assert (await other.index.locate(RECEIPT)).files[0] == "shop/post.py"
    assert (await shop.index.locate(RECEIPT)).files[0] == "shop/mail.py"
    shutil.rmtree(other.root)
    await shop.index.refresh()
    assert not other.file.parent.exists()


@pytest.mark.parametrize("is_checkout", [False, True])
async def test_works_without_a_commit(tmp_path, open_project, is_checkout):
    if is_checkout:
        git(tmp_path, "init", "-q")
    project = open_project(tmp_path)
    await project.update()
    assert await project.index.locate(RECEIPT) == Located()
    project.write({"mail.py": "def send_receipt(body):\n    pass\n"})
    await project.update()
    assert (await project.index.locate(RECEIPT)).files == ("mail.py",)


@pytest.mark.parametrize("damage", ["header", "pages", "version"])
async def test_a_damaged_index_gives_nothing_and_is_built_anew(shop, damage):
    await shop.update()
    data = shop.file.read_bytes()
    versioned = data[:60] + b"\0\0\1\0" + data[64:]
    pages = data[:8192] + b"\xff" * (len(data) - 8192)
    shop.file.write_bytes({"header": b"x" * 5000, "pages": pages, "version": versioned}[damage])
    assert await shop.index.locate(RECEIPT) == Located()
    await shop.update()
    assert (await shop.index.locate(RECEIPT)).files[0] == "shop/mail.py"


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE outlines SET pieces = x'c1c1'",
        "UPDATE outlines SET entries = x'010203'",
        "UPDATE file_postings SET postings = x'010203'",
        "UPDATE file_postings SET postings = x'01020304'",
        "UPDATE summary SET summary = x'c1'",
        "DROP TABLE outlines",
    ],
)
@pytest.mark.parametrize("is_updated_first", [False, True])
async def test_damage_that_sqlite_does_not_notice_is_mended_too(shop, damage, is_updated_first):
    await shop.update()
    with closing(sqlite3.connect(shop.file)) as db:
        db.executescript(damage)
    if is_updated_first:
        shop.write({"shop/rates.py": "def send(body):\n    pass\n"})
        await shop.update()
    await shop.index.locate(RECEIPT)
    await shop.update()
    assert (await shop.index.locate(RECEIPT)).files[0] == "shop/mail.py"


async def test_a_damaged_lock_stops_no_build(shop):
    await shop.update()
    shop.file.with_name("lock").write_bytes(b"junk" * 500)
    await shop.index.refresh()
    assert (await shop.index.locate(RECEIPT)).files[0] == "shop/mail.py"


@pytest.mark.parametrize("rules", [".gitignore", "shop/.gitignore", ".git/info/exclude"])
async def test_a_new_ignore_rule_counts_before_the_next_update(shop, rules):
    await shop.update()
    shop.write({rules: "mail.py\n"})
    found = await shop.index.locate(f"{RECEIPT}, and add_item takes any quantity")
    assert "shop/cart.py" in found.files and "mail.py" not in str(found)


async def test_installed_packages_are_left_out_with_no_ignore_file(tmp_path, open_project):
    project = open_project(tmp_path)
    names = ["a.py", "web/node_modules/b/b.js", ".venv/bin/c.py", "env/lib/site-packages/d.py"]
    project.write(dict.fromkeys(names, "x = 1\n"))
    assert await sources.list_files(project.places) == ["a.py"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
async def test_other_encodings_and_wide_spaces_in_names_are_indexed(shop, encoding):
    text = 'def invoice(order):\n    """计算发票的总金额并且返回给用户"""\n    return order.total\n'
    shop.write({"shop/发票\u3000一.py": text.encode(encoding)})
    await shop.update()
    found = await shop.index.locate("invoice 计算发票的总金额")
    assert found.texts[found.files[0]] == text


async def test_past_the_cap_source_files_are_kept(shop, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILES", 6)
    assert all(name.endswith(".py") for name in await sources.list_files(shop.places))


async def test_a_detached_build_finishes_by_itself(shop):
    await shop.index.refresh(detach=True)
    await asyncio.to_thread(psutil.wait_procs, builders())
    assert (await shop.index.locate(RECEIPT)).files[0] == "shop/mail.py"


async def test_a_deleted_home_stays_deleted(shop, home):
    await shop.index.refresh(detach=True)
    shutil.rmtree(home)
    await asyncio.to_thread(psutil.wait_procs, builders())
    assert not home.exists()


async def test_a_refresh_that_waits_for_the_lock_holds_up_no_look_up_and_can_be_cancelled(shop):
    await shop.update()
    with closing(sqlite3.connect(shop.file.with_name("lock"))) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        refresh = asyncio.create_task(shop.index.refresh())
        assert (await shop.index.locate(RECEIPT)).files
        (child,) = [child for child in builders() if str(shop.root) in child.cmdline()]
        refresh.cancel()
        await asyncio.to_thread(psutil.wait_procs, [child])
    assert refresh.cancelled()


async def test_a_failed_build_says_why(shop):
    shop.file.mkdir(parents=True)
    with pytest.raises(NightdeskError, match="could not be built: unable to open"):
        await shop.index.refresh()


LINES = [
    "def f(x):",
    "class A:",
    "    def g(self):",
    "        y = 1",
    "    z = 2",
    "",
    "# note",
    "@d",
    '"""',
    "\f",
]


@given(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from([1, 1, 1, 70])), max_size=20))
def test_pieces_hold_each_line_that_is_not_blank_once(runs):
    lines = [line for line, count in runs for _ in range(count)]
    pieces = analyse("a.py", "\n".join(lines))[0].pieces
    covered = [number for piece in pieces for number in range(piece.start, piece.end + 1)]
    assert covered == sorted(set(covered))
    assert set(covered) >= {number for number, line in enumerate(lines, 1) if line.strip()}
