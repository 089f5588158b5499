"""With the TypeScript server that comes with VS Code."""

import pytest
from playwright.sync_api import expect

from tools.scripted.model import Say
from tools.scripted.scripts import call

pytestmark = [pytest.mark.xdist_group("vscode"), pytest.mark.timeout(600)]

USER = 'import {{ total }} from "./price"; \nexport const sum{0}: number = total({0});\n'
FILES = {
    "tsconfig.json": '{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}}',
    "price.ts": "export function total(net: number) {\n  return net * 2;\n}\n",
    **{f"user{number}.ts": USER.format(number) for number in range(3)},
    "user3.ts": USER.format(3) + "export const old: string = 1;\n",
}


@pytest.fixture
def shop(code):
    """A TypeScript project of its own within the workspace, with no file open."""
    folder = code.root / f"shop{len([*code.root.glob('shop*')])}"
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


def test_a_symbol_is_renamed_across_five_files_in_one_call_and_one_approval(code, shop):
    symbol = {"path": f"{shop.name}/price.ts", "name": "total"}
    questions = [("symbol", symbol | {"action": action}) for action in ("references", "type")]
    questions.append(("symbol", symbol | {"action": "definition", "path": f"{shop.name}/user1.ts"}))
    code.script(
        Say(calls=questions), call("symbol", action="rename", new_name="gross", **symbol), Say("Renamed.")
    )
    code.say("Rename total.")
    expect(code.card.get_by_role("checkbox")).to_have_count(5)
    code.photograph("rename")
    code.press("Accept")
    code.replied("Renamed.")

    references, hover, definition, renamed = code.model.requests[-1].results
    assert all(f"user{number}.ts:2:" in references for number in range(4))
    assert "function total(net: number): number" in hover
    assert "price.ts:1:" in definition
    assert "errors" not in renamed
    # With their trailing spaces, which saving through an editor would have trimmed.
    assert {name: (shop / name).read_text() for name in FILES} == {
        name: text.replace("total", "gross") for name, text in FILES.items()
    }


def test_the_agent_hears_of_the_errors_that_its_edit_caused_in_closed_files_and_moves_a_file(code, shop):
    path = f"{shop.name}/price.ts"
    code.choose_mode("edits")
    code.script(
        call("symbol", action="type", path=path, name="total"),  # It waits for the project to load.
        call("read_file", path=path),
        call("edit_file", path=path, old="net * 2", new='"free"'),
        call("symbol", action="rename", path=path, new_name=f"{shop.name}/money/cost.ts"),
        Say("Changed."),
    )
    code.say("Make it free.")
    code.replied("Changed.")

    heard = "\n".join(code.model.requests[-1].results)
    for number in range(4):
        assert heard.count(f"user{number}.ts:2: Type 'string' is not assignable to type 'number'.") == 1
    assert heard.count("user3.ts:") == 1
    assert '"./money/cost"' in (shop / "user0.ts").read_text()
    assert (shop / "money/cost.ts").exists() and not (shop / "price.ts").exists()
    expect(code.tab(".ts")).to_have_count(0)
