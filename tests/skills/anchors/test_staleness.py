import json
import shutil

import pytest

from server.app.app import App
from server.core import symbols
from server.core.places import Places
from server.core.ports import Frontend
from server.core.settings import load_settings
from server.operations import anchors
from server.skills.ranking import Ranking, render_offer
from server.skills.usage import SkillUsage
from tests.support.anchored import PROJECT, RATES, commit, replace, stale, write
from tests.support.learning import create, write_skill
from tools.drivers.commands import git, nightdesk

LOADER = RATES[RATES.index("def load_rates") : RATES.index("def round_price")]


def swap(name, old, new):
    return {name: PROJECT[name].replace(old, new)}


MOVED = swap("shop/rates.py", LOADER, "") | {"shop/files.py": LOADER}
CHANGES = {
    "function": ("`load_rates()`", swap("shop/rates.py", "load_rates", "read"), "`read()`"),
    "class": ("Table.look_up", swap("shop/rates.py", "Table", "Grid"), "Grid.look_up"),
    "method": ("`PriceView.render`", swap("web/app.ts", "render", "draw"), "`PriceView.draw`"),
    "test": (
        "tests/test_rates.py::TestRates::test_zone",
        swap("tests/test_rates.py", "test_zone", "test_area"),
        "tests/test_rates.py::TestRates::test_area",
    ),
    "placed": ("`load_rates` in `shop/rates.py`", MOVED, "`load_rates` in `shop/files.py`"),
    "qualified": ("`shop.rates.load_rates`", MOVED, "`shop.files.load_rates`"),
    "file": (
        "shop/rates.py, round_price",
        {"shop/rates.py": None, "a/rates.py": RATES},
        "a/rates.py, round_price",
    ),
    "file and name": ("**shop/rates.py**", {"shop/rates.py": None, "a/fees.py": RATES}, "**a/fees.py**"),
    "module": ("`shop.rates`", {"shop/rates.py": None, "shop/fees.py": RATES}, "`shop.fees`"),
    "folder": ("`web/`", {"web": None, "site/app.ts": PROJECT["web/app.ts"]}, "`site/`"),
    "target": ("`make rates`", swap("Makefile", "rates:", "table:"), "`make table`"),
    "script": ("`npm test`", swap("package.json", '"test"', '"unit"'), "`npm run unit`"),
    "recipe": ("`just deploy`", swap("justfile", "deploy t", "ship t"), "`just ship`"),
}


def change(root, files):
    for name in [name for name, text in files.items() if text is None]:
        shutil.rmtree(root / name) if (root / name).is_dir() else (root / name).unlink()
    write(root, {name: text for name, text in files.items() if text is not None})


@pytest.mark.parametrize(("written", "files", "fixed"), CHANGES.values(), ids=CHANGES)
async def test_a_move_or_rename_is_followed_in_one_commit(library, places, written, files, fixed):
    create(library, body=f"Mind {written} here.")
    change(places.root, files)
    app = App(places, load_settings({}), Frontend())
    assert len(await anchors.check(app, anchors.CheckSkillsParams())) == 1
    assert len((await anchors.fix(app, anchors.FixSkillsParams())).commits) == 1
    assert library.get("run-tests").body == f"Mind {fixed} here."
    assert stale(places) == []
    assert git(places.store, "rev-list", "--count", "HEAD") == "2\n"


def test_text_that_is_still_true_is_not_flagged(library, workspace, places):
    create(library, body="`load_rates()`\n`Table.look_up`\n`shop.rates.round_price`\n`cart.py`")
    base = "class Base:\n    def look_up(self, zone):\n        return 0\n"
    rates = (
        "from .base import Base as _Base\nfrom .base import (\n    round_price,\n)\nclass Table(_Base): ...\n"
    )
    moved = {"shop/cart.py": None, "shop/ui/cart.py": PROJECT["shop/cart.py"]}
    change(
        workspace, moved | {"shop/rates.py": rates, "shop/base.py": f"{base}{LOADER}round_price = round\n"}
    )
    assert stale(places) == []


def test_a_lookalike_that_was_always_there_is_no_rename_and_a_comment_no_definition(
    library, workspace, places
):
    twin = LOADER.replace("load_rates", "load_fees")
    write(workspace, {"shop/rates.py": LOADER + twin})
    create(library, body="`load_rates()`")
    write(workspace, {"shop/rates.py": f"{twin}# def load_rates(path):\nload_rates('x')\n"})
    assert stale(places) == ["load_rates is no longer defined in shop/rates.py"]
    write(workspace, {"shop/rates.py": LOADER.replace("load_rates", "read") + twin})
    assert stale(places) == ["load_rates was renamed to read in shop/rates.py"]


def test_an_attribute_holds_until_it_goes_and_its_class_is_no_new_name(library, workspace, places):
    create(library, body="`Table.rows_by_zone`")
    assert stale(places) == []
    replace(workspace, "shop/rates.py", "rows_by_zone", "rows")
    assert stale(places) == ["Table.rows_by_zone is no longer defined in shop/rates.py"]


def test_a_short_definition_is_not_taken_for_any_other_short_one(library, workspace, places):
    write(
        workspace, {"a.py": "def zone_count():\n    return 1\n", "b.py": "def day_limit():\n    return 1\n"}
    )
    create(library, body="`zone_count` and `day_limit`")
    write(workspace, {"a.py": "def version():\n    return 2\n", "b.py": "def daily_limit():\n    return 2\n"})
    assert stale(places) == [
        "zone_count is no longer defined in a.py",
        "day_limit was renamed to daily_limit in b.py",
    ]


def test_a_deleted_file_did_not_move_to_a_twin_that_was_always_there(library, workspace, places):
    write(workspace, {"eu/rates.py": RATES})
    commit(workspace)
    create(library, body="`eu/rates.py`")
    (workspace / "eu/rates.py").unlink()
    assert stale(places) == ["eu/rates.py no longer exists"]
    commit(workspace)
    assert stale(places) == ["eu/rates.py no longer exists"]


def test_a_stand_in_among_the_tests_does_not_hide_a_rename(library, workspace, places):
    write(workspace, {"tests/fakes.py": "def load_rates(path):\n    return []\n"})
    create(library, body="`load_rates`")
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    assert stale(places) == ["load_rates was renamed to read_rates in shop/rates.py"]


@pytest.mark.parametrize("path", ["docs/user guide.md", "docs/[id]/page.tsx", "docs/(shop)/@cart/a.ts"])
async def test_a_path_with_spaces_or_brackets_is_followed_whole(library, workspace, places, path):
    write(workspace, {path: "one\ntwo\n"})
    create(library, body=f"See `{path}`, then `python shop/cart.py`.")
    (workspace / "docs").rename(workspace / "site")
    moved = path.replace("docs", "site")
    assert stale(places) == [f"{path} moved to {moved}"]
    await anchors.fix(App(places, load_settings({}), Frontend()), anchors.FixSkillsParams())
    assert library.get("run-tests").body == f"See `{moved}`, then `python shop/cart.py`."


def test_a_hand_written_line_that_names_the_old_file_is_stale_at_the_first_check(library, workspace, places):
    body = "`load_rates` is in `shop/rates.py`.\n`total()` is no part of `shop/rates.py`.\n"
    write_skill(places.store / "skills", "mine", body)
    commit(workspace)
    change(workspace, MOVED)
    commit(workspace)
    assert stale(places) == ["load_rates moved from shop/rates.py to shop/files.py"]


def test_check_and_fix_on_the_command_line_keep_every_other_byte(library, workspace, places):
    file = write_skill(places.store / "skills", "mine")
    text = "\ufeff---\r\nname: mine\r\ndescription: Prices.\r\n---\r\n\r\n😀 `load_rates()`, calc.py\r\n"
    file.write_bytes(text.encode())
    assert nightdesk(workspace, "skills", "check", "--json").stdout.strip() == "[]"
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    (workspace / "calc.py").unlink()

    found = json.loads(nightdesk(workspace, "skills", "check", "--json", status=1).stdout)
    assert [(row["skill"], row["line"], row["reference"], row["replacement"]) for row in found] == [
        ("mine", 6, "load_rates", "read_rates"),
        ("mine", 6, "calc.py", ""),
    ]
    assert not (places.store / ".git").exists()
    nightdesk(workspace, "skills", "fix", "mine")
    assert file.read_bytes() == text.replace("load_rates", "read_rates").encode()
    assert "by hand" in nightdesk(workspace, "skills", "fix", "mine", status=1).stderr
    nightdesk(workspace, "skills", "fix", "mine", "calc.py", "--keep")
    assert stale(places) == []


def test_a_fresh_clone_knows_from_history_what_a_tracked_skill_once_named(library, workspace, tmp_path):
    file = write_skill(workspace / ".claude/skills", "mine", "`load_rates()`, `make rates`, `never_was()`\n")
    commit(workspace)
    change(workspace, swap("shop/rates.py", "load_rates", "read") | {"Makefile": None, "calc.py": None})
    commit(workspace)
    file.write_text(f"{file.read_text()}We dropped calc.py.\n")
    commit(workspace)
    git(tmp_path, "clone", "-q", workspace, "ci")
    assert stale(Places(tmp_path / "ci")) == [
        "load_rates was renamed to read in shop/rates.py",
        "make rates is no longer defined in Makefile",
    ]
    assert git(tmp_path / "ci", "status", "--short", "--ignored") == ""


def test_history_finds_a_lost_method_among_many_of_its_name(library, workspace, places):
    jobs = {f"jobs/j{n}.py": f"class Job{n}:\n    def run(self):\n        pass\n" for n in range(9)}
    write(workspace, jobs)
    commit(workspace)
    write_skill(places.store / "skills", "mine", "`Job5.run`")
    shutil.rmtree(workspace / "jobs")
    assert stale(places) == ["Job5.run is no longer defined in jobs/j5.py"]


def test_without_git_a_check_remembers_what_a_hand_written_skill_names(tmp_path):
    write(tmp_path, PROJECT)
    write_skill(tmp_path / ".agents/skills", "mine", "See web/app.ts.")
    assert stale(Places(tmp_path)) == []
    (tmp_path / "web/app.ts").unlink()
    assert stale(Places(tmp_path)) == ["web/app.ts no longer exists"]


def test_a_checkout_makes_a_skill_stale_but_is_no_ground_for_a_repair(library, workspace):
    def state():
        broken = library.anchors.broken(library.skills())
        return [[f.anchor.reference for f in found] for found in (broken, library.anchors.lasting(broken))]

    git(workspace, "switch", "-qc", "feature")
    write(workspace, {"new.py": "def fresh_one(): pass\n"})
    commit(workspace)
    learned = create(library, body="`load_rates()` and `fresh_one()`").commit
    git(workspace, "switch", "-q", "main")
    assert state() == [["fresh_one"], []]
    git(workspace, "switch", "-q", "feature")
    assert state() == [[], []]
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    commit(workspace)
    assert state() == [["load_rates"], []]
    git(workspace, "branch", "leftover", "main")
    git(workspace, "switch", "-q", "main")
    git(workspace, "merge", "-q", "feature")
    assert state() == [["load_rates"], ["load_rates"]]
    assert library.store.head() == learned


def test_only_a_changed_file_is_parsed_again(library, workspace, monkeypatch):
    create(library, body="`load_rates()`, `PriceView` and `total()`")
    assert library.stale(library.skills()) == {}
    parsed, parse = [], symbols.definitions
    monkeypatch.setattr(symbols, "definitions", lambda path, data: parsed.append(path) or parse(path, data))
    replace(workspace, "web/app.ts", "PriceView", "CostView")
    assert list(library.stale(library.skills())) == ["run-tests"]
    assert parsed == ["web/app.ts"]


async def test_a_stale_skill_ranks_lower_and_is_offered_with_its_warning(library, workspace, places):
    create(library, "a-tariffs", "Rebuild the tariffs table with `load_rates()`.")
    create(library, "b-tariffs", "Rebuild the tariffs table with `round_price()`.")
    ranking = Ranking(library, usage := SkillUsage(places))
    assert [match.skill.name for match in await ranking.find("tariffs")] == ["a-tariffs", "b-tariffs"]
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    assert [match.skill.name for match in await ranking.find("tariffs")] == ["b-tariffs", "a-tariffs"]
    offer = render_offer(await ranking.offer("Rebuild the tariffs table"))
    assert "a-tariffs is stale: load_rates was renamed to read_rates" in offer
    await usage.close()
