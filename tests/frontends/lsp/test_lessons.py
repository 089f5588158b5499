from pathlib import Path
from urllib.parse import urlparse

import pytest
from lsprotocol import types

from server.frontends.lsp.markup import plain
from server.skills.library import Library
from tests.support.anchored import RATES, commit, replace, shop
from tests.support.learning import ATTACK, create, write_skill
from tools.drivers.commands import git
from tools.drivers.lsp_client import editor_on, until
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import CHECK, LESSON, call

SKILL = ".nightdesk/skills/run-tests/SKILL.md"


@pytest.fixture
def library(places):
    shop(places.root)
    return Library(places)


def at(editor, name, word):
    before = editor.text(name).partition(word)[0]
    column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
    return types.TextDocumentIdentifier(editor.uri(name)), types.Position(before.count("\n"), column + 1)


async def hover(editor, name, word):
    found = await editor.client.text_document_hover_async(types.HoverParams(*at(editor, name, word)))
    return found and found.contents.value


async def actions(editor, name, word):
    document, position = at(editor, name, word)
    params = types.CodeActionParams(document, types.Range(position, position), types.CodeActionContext([]))
    return await editor.client.text_document_code_action_async(params)


async def diagnostics(editor, name, count):
    await until(lambda: len(editor.client.diagnostics.get(editor.uri(name), [None] * 9)) == count)
    return editor.client.diagnostics[editor.uri(name)]


async def execute(editor, command):
    params = types.ExecuteCommandParams(command.command, command.arguments)
    return await editor.client.workspace_execute_command_async(params)


async def test_learn_rename_see_the_diagnostic_apply_the_fix_and_find_the_commit(library, workspace):
    lesson = LESSON | {"name": "run-tests", "content": "😀 Call `load_rates()` first.\n"}
    with ScriptedModel([call("shell", command=CHECK), call("skill_manage", **lesson), Say("Done.")]) as model:
        async with editor_on(workspace, model.env()) as editor:
            await editor.ask()
            editor.open("shop/rates.py")
            assert "Call `load_rates()` first." in await hover(editor, "shop/rates.py", "load_rates")
            editor.type("shop/rates.py", RATES.replace("load_rates", "read_rates"))
            editor.save("shop/rates.py")
            (found,) = await diagnostics(editor, SKILL, 1)
            assert found.message == "load_rates was renamed to read_rates in shop/rates.py"
            assert str(found.range) == "5:9-5:19"

            editor.open(SKILL)
            history = await hover(editor, SKILL, "Call")
            assert LESSON["reason"] in history
            assert f"**Evidence:** {CHECK}" in history
            transcript = urlparse(history.rpartition("(")[2].rstrip(")"))
            assert Path(transcript.path).read_text().splitlines()[int(transcript.fragment[1:]) - 1]
            params = types.DefinitionParams(*at(editor, SKILL, "load_rates"))
            (place,) = await editor.client.text_document_definition_async(params)
            assert (place.uri, place.range.start.line) == (editor.uri("shop/rates.py"), 8)

            fix, _ = await actions(editor, SKILL, "load_rates")
            saved = editor.text(SKILL)
            editor.type(SKILL, f"{saved}More.\n")
            with pytest.raises(Exception, match="unsaved changes"):
                await execute(editor, fix)
            editor.type(SKILL, saved)
            await execute(editor, fix)
            await diagnostics(editor, SKILL, 0)
    log = git(library.store.root, "log", "--format=%s").splitlines()
    assert log[:-1] == [f"skill(run-tests): {found.message}"]
    assert "`read_rates()`" in library.get("run-tests").body


async def test_a_branch_switch_shows_and_clears_the_diagnostic_with_no_event(library, workspace):
    learned = create(library, body="Call `load_rates()`.").commit
    git(workspace, "switch", "-qc", "other")
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    commit(workspace)
    async with editor_on(workspace) as editor:
        await diagnostics(editor, SKILL, 1)
        git(workspace, "switch", "-q", "main")
        await diagnostics(editor, SKILL, 0)

        (workspace / "shop/rates.py").unlink()
        deleted = types.FileEvent(editor.uri("shop/rates.py"), types.FileChangeType.Deleted)
        editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([deleted]))
        await diagnostics(editor, SKILL, 1)
        editor.open("shop/pasted.py", RATES)
        editor.save("shop/pasted.py")
        await diagnostics(editor, SKILL, 0)
    assert library.store.head() == learned


async def test_hand_written_skills_give_hovers_a_lens_and_an_edit_and_no_file_is_created(
    library, workspace, home
):
    name = ".claude/skills/mine/SKILL.md"
    write_skill(
        workspace / ".claude/skills", "mine", "- Skip this.\n- Call `load_rates()` before\n  `add()`.\n"
    )
    async with editor_on(workspace) as editor:
        editor.open("shop/cart.py", "from .rates import load_rates\nseen.add(total)\n")
        editor.open("shop/rates.py")
        assert await hover(editor, "shop/cart.py", "load_rates") == (
            f"**Nightdesk lesson** [mine]({editor.uri(name)}#L7)\n\nCall `load_rates()` before `add()`."
        )
        assert [await hover(editor, "shop/cart.py", word) for word in ("add", "total")] == [None, None]

        async def lenses(file):
            document = types.TextDocumentIdentifier(editor.uri(file))
            return await editor.client.text_document_code_lens_async(types.CodeLensParams(document))

        assert not await lenses("shop/cart.py")
        (lens,) = await lenses("shop/rates.py")
        await execute(editor, lens.command)
        assert [shown.uri for shown in editor.client.shown_documents] == [editor.uri(name)]

        editor.type("shop/rates.py", RATES.replace("load_rates", "read_rates"))
        editor.save("shop/rates.py")
        await diagnostics(editor, name, 1)
        editor.open(name)
        (action,) = await actions(editor, name, "load_rates")
        assert [edit.new_text for edit in action.edit.changes[editor.uri(name)]] == ["read_rates"]
    assert not home.exists()
    assert not (workspace / ".nightdesk").exists()


async def test_format_errors_and_guard_findings_show_as_one_types(workspace):
    async with editor_on(workspace) as editor:
        editor.open("draft/SKILL.md", "---\nname: draft\n")
        assert "never closed" in (await diagnostics(editor, "draft/SKILL.md", 1))[0].message
        editor.type("draft/SKILL.md", "---\nname: draft\ndescription: Use it.\n---\nFine.\n")
        await diagnostics(editor, "draft/SKILL.md", 0)
        editor.type("draft/SKILL.md", f"---\nname: Draft\ndescription: Use it.\n---\n{ATTACK}")
        await until(lambda: editor.client.diagnostics[editor.uri("draft/SKILL.md")])
        found = editor.client.diagnostics[editor.uri("draft/SKILL.md")]
        assert {(d.range.start.line, d.severity) for d in found} >= {(1, 2), (4, 1)}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("![x](https://example.invalid/a.png)", r"!\[x\](https://example.invalid/a.png)"),
        ("[go](command:quit) <img src=x>", r"\[go\](command:quit) \<img src=x>"),
        ("`a[0]` ``[b](c)`` \\`[d](e)`", r"`a[0]` ''\[b\](c)'' \\`[d](e)`"),
    ],
)
def test_lesson_text_stays_text(text, shown):
    assert plain(text) == shown
