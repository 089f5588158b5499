import os

import psutil
import pytest

from server.agent.tools import outline
from server.core import ripgrep
from server.core.errors import NightdeskError, RejectedError
from server.core.git import git
from server.core.ports import Decision


@pytest.fixture(autouse=True)
def tree(workspace):
    hidden = (".env", "src/prod.env", ".nightdesk/a.py", "sub/.git/a", "ignored.py")
    for name in (*hidden, ".github/ci.yml", "src/a.py", "src/deep/b.py", "中 文/-a:1\nb.txt"):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_bytes(b"\xef\xbb\xbfneedle\r\n")
    (workspace / ".gitignore").write_text("ignored.py\n")
    (workspace / "link").symlink_to(".env")


async def search(desk, **arguments):
    return await desk.run("search", **{"context": 0} | arguments)


async def test_dotfiles_and_odd_names_are_found_and_secrets_are_not(desk):
    assert await search(desk, pattern="^needle$") == (
        ".github/ci.yml:1:needle\nsrc/a.py:1:needle\nsrc/deep/b.py:1:needle\n中 文/-a:1\nb.txt:1:needle"
    )


@pytest.mark.parametrize(
    "glob", [".env", "*.env", "src/*.env", ".git/**", "**/.git/*", ".nightdesk/**", "*.nothing"]
)
async def test_no_glob_brings_secrets_back(desk, workspace, glob):
    desk.user.types(workspace / ".env", "needle\n")
    assert await search(desk, pattern="needle", glob=glob) == "No matches."


@pytest.mark.parametrize("path", [".env", "link", ".git", ".nightdesk"])
async def test_no_path_brings_secrets_back(desk, path):
    with pytest.raises(NightdeskError, match="pass over"):
        await search(desk, pattern="needle", path=path)


@pytest.mark.parametrize(
    ("path", "glob", "names"),
    [
        ("", "**/*.py", "calc.py src/a.py src/deep/b.py"),
        ("", "*.{yml,md}", ".github/ci.yml"),
        ("src", "", "src/a.py src/deep/b.py"),
        ("src", "deep/*.py", "src/deep/b.py"),
        ("src", "src/*.py", "src/a.py"),
        ("src", "!a.py", "src/deep/b.py"),
    ],
)
async def test_files_are_listed(desk, path, glob, names):
    assert (await search(desk, path=path, glob=glob)).split() == names.split()


async def test_unsaved_buffers_stand_in_for_their_files(desk, workspace):
    desk.user.types(workspace / "src/a.py", "gone\n")
    desk.user.types(workspace / "calc.py", "\ndef needle(): pass\n")
    desk.user.types(workspace / "new/c.txt", "needle\n")
    assert (
        await search(desk, pattern="needle", glob="*.py")
        == "calc.py:2:def needle(): pass\t[in needle]\nsrc/deep/b.py:1:needle"
    )
    assert await search(desk, pattern="needle", path="new") == "new/c.txt:1:needle"
    assert await desk.run("outline", symbol="needle") == "calc.py:2-2 def needle()"


async def test_a_flood_is_cut_short_and_ripgrep_ends(desk, workspace):
    (workspace / "flood").write_text(("x" * 2_000 + "\n") * 5_000)
    result = await search(desk, pattern="x")
    assert len(result) <= desk.call().output_limit and "More matches" in result
    assert not [child for child in psutil.Process().children() if child.name() == "rg"]


async def test_patterns_are_never_options_and_bad_ones_are_explained(desk, workspace):
    os.mkfifo(workspace / "pipe")
    assert await search(desk, pattern="--files") == "No matches."
    assert (
        await search(desk, pattern=r"b\):\n\s+return")
        == "calc.py:1:def add(a, b):\t[in add]\ncalc.py:2:    return a + b\t[in add]"
    )
    for arguments, cause in [
        ({"pattern": "add("}, "unclosed group"),
        ({"path": "pipe"}, "pipe"),
        ({"path": "no"}, "exist"),
    ]:
        with pytest.raises(NightdeskError, match=cause):
            await search(desk, **arguments)


async def test_searching_outside_needs_a_yes(desk, tmp_path):
    (outside := tmp_path / "lib").mkdir()
    for name in ("x.py", ".env"):
        (outside / name).write_text("def needle(): pass\n")
    assert (
        await search(desk, pattern="needle", path="../lib")
        == f"{outside}/x.py:1:def needle(): pass\t[in needle]"
    )
    assert await desk.run("outline", path="../lib") == f"{outside}/x.py\n1-1 def needle()"
    desk.user.verdict = Decision(decision="reject")
    with pytest.raises(RejectedError):
        await search(desk, pattern="needle", path="../lib")


async def test_ripgrep_needs_no_path_and_reads_no_config(desk, tmp_path, monkeypatch):
    (tmp_path / "rc").write_text("--ignore-case\n")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(tmp_path / "rc"))
    monkeypatch.setenv("PATH", "")
    ripgrep.executable.cache_clear()
    assert await search(desk, pattern="NEEDLE") == "No matches."


async def test_outline_of_a_file_a_folder_and_a_symbol(desk, workspace):
    (workspace / "src/a.py").write_text("N = 1\nclass A:\n    def add(self):\n        add()\n")
    assert (
        await desk.run("outline", path="src/a.py") == "src/a.py\n1-1 N = 1\n2-4 class A\n  3-4 def add(self)"
    )
    assert await desk.run("outline") == "calc.py\n1-2 def add(a, b)\nsrc/a.py\n2-4 class A"
    assert await desk.run("outline", symbol="A::add") == "src/a.py:3-4 def add(self) (in A)"
    assert len((await desk.run("outline", symbol="add")).splitlines()) == 2
    assert "No definition" in await desk.run("outline", symbol="operator+")
    with pytest.raises(NightdeskError, match="language"):
        await desk.run("outline", path=".gitignore")


async def test_the_definition_of_a_much_used_symbol_is_found_first(desk, workspace, monkeypatch):
    monkeypatch.setattr(outline, "_PARSED_BYTES", 100)
    for n in range(40):
        (workspace / f"use{n}.py").write_text("popular()\n")
    (workspace / "src/deep/b.py").write_text("def popular(): pass\n")
    assert (await desk.run("outline", symbol="popular")).startswith(
        "src/deep/b.py:1-1 def popular()\n[Not all"
    )


async def test_few_matches_come_with_context_and_their_definition(desk, workspace):
    (workspace / "m.py").write_text(
        "import os\n\n\nclass A:\n    def f(self):\n        x = wanted\n" + "#\n" * 9
    )
    assert await desk.run("search", pattern="wanted", context=1) == (
        "[m.py:5-7 in A.f]\n5\t    def f(self):\nm.py:6:        x = wanted\n7\t#"
    )
    assert (await desk.run("search", pattern="wanted")).startswith("[m.py:3-9 in A.f]\n3\t\n")
    assert (await desk.run("search", pattern="#")).startswith("m.py:7:#")


@pytest.mark.parametrize(
    ("codec", "text", "pattern"),
    [
        ("latin-1", "# não há ação", "ação"),
        ("gbk", "# 读取配置文件", "配置"),
        ("shift_jis", "; 設定ファイル", "設定"),
        ("shift_jis", "key = 設定ファイル", "^key"),
        ("utf-16", "# größe", "größe"),
    ],
)
async def test_text_is_found_in_any_encoding(desk, workspace, codec, text, pattern):
    (workspace / "old.ini").write_bytes(f"[a]\r\n{text}\r\n".encode(codec))
    assert await search(desk, pattern=pattern) == f"old.ini:2:{text}"


async def test_a_match_far_along_a_line_is_shown(desk, workspace):
    (workspace / "min.js").write_text("é; " * 9_000 + "wanted()" + "; b" * 9_000)
    assert "; wanted(); b" in (found := await search(desk, pattern="wanted")) and len(found) < 400


async def test_ignored_files_are_found_when_tracked_or_asked_for(desk, workspace):
    (workspace / ".gitignore").write_text("dist/\nlib/\n")
    for name in ("dist/js/app.js", "dist/js/.env", "lib/tracked.py", "lib/built.py"):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).write_text("wanted\n")
    git(workspace, "add", "-f", "lib/tracked.py")
    assert await search(desk, pattern="wanted") == "lib/tracked.py:1:wanted"
    assert await search(desk, pattern="wanted", path="lib", glob="t*") == "lib/tracked.py:1:wanted"
    assert await search(desk, pattern="wanted", glob="*.yml") == "No matches."
    for glob in ("dist/js/app.js", "dist/**/*.js", "app.js", "dist/**"):
        assert (await search(desk, glob=glob)).startswith("dist/js/app.js\n[These files are ignored")


async def test_links_are_followed_inside_the_workspace_and_named_otherwise(desk, workspace, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/x.txt").write_text("outside\n")
    (workspace / "vendor").symlink_to(tmp_path / "lib")
    (workspace / "src/alias.md").symlink_to("a.py")
    assert (await search(desk, pattern="needle", glob="*.md")).startswith("src/alias.md:1:needle")
    for glob in ("", "vendor/*"):
        assert await search(desk, pattern="outside", glob=glob) == (
            "No matches.\n[Links are searched only when given as `path`: vendor]"
        )
    assert (await search(desk, pattern="outside", path="vendor")).endswith("x.txt:1:outside")
    assert len(desk.user.asked) == 1
