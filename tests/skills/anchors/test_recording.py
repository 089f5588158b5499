import pytest
from hypothesis import given
from hypothesis import strategies as st
from skills_ref import validate

from server.core import ripgrep
from server.core.errors import NightdeskError
from server.core.lines import shown_lines
from server.skills.anchors import records
from server.skills.anchors.mentions import mentions_in, passage
from server.skills.store import Provenance, actions, edits
from tests.support.anchored import commit, replace, stale, write
from tests.support.learning import create, patch, remember, write_skill
from tools.drivers.commands import git

NAMED = {
    "Edit shop/rates.py.": {"shop/rates.py"},
    "See `./shop/cart.py:12` and `tests/`.": {"shop/cart.py", "tests/"},
    "[the view](../../../web/app.ts)": {"web/app.ts"},
    "运行calc.py之前": {"calc.py"},
    "Call total() first.": {"total"},
    "Never skip round_price or PriceView.": {"round_price", "PriceView"},
    "`Table.look_up(zone)` and `table.look_up`": {"Table.look_up", "table.look_up"},
    "`Table.rows_by_zone`": {"Table.rows_by_zone"},
    "`shop.rates.load_rates` in `shop.cart`": {"shop.rates.load_rates", "shop.cart"},
    "`pytest tests/test_rates.py::TestRates::test_zone[a]`": {"tests/test_rates.py", "TestRates::test_zone"},
    "```sh\nmake -j4 rates && pnpm build:web\nadd(1, 2)\n```": {"make rates", "npm run build:web", "add"},
    "Then run just deploy, then npm test.": {"just deploy", "npm run test"},
    "Please make sure to add the total, e.g. with `json.load_rates`, `my_example()` or `make CC`.": set(),
    "https://example.invalid/web/app.ts, `build/out.js`, `/etc/hosts`, `../outside.py`": set(),
}


def test_what_resolves_is_anchored_and_nothing_else(library, workspace):
    write(workspace, {".gitignore": "build/\n", "build/out.js": ""})
    create(library, body="\n".join(NAMED))
    (page,) = library.anchors.pages(library.skills())
    line = library.get("run-tests").body_line
    for text, expected in NAMED.items():
        lines = range(line, line := line + text.count("\n") + 1)
        assert {m.reference for m, _ in page.anchored() if m.line in lines} == expected, text


def test_anchors_are_in_the_commit_of_the_skill_which_stays_valid(library):
    create(library, body="Call `load_rates()`.")
    store = library.store.root
    assert "state/run-tests.anchors" in git(store, "show", "--name-only", "HEAD")
    assert git(store, "rev-list", "--count", "HEAD") == "1\n"
    assert validate(store / "skills/run-tests") == []


def test_a_patch_elsewhere_keeps_a_broken_anchor_and_a_revert_brings_one_back(library, workspace, places):
    create(library, body="Call `load_rates()`.\n\nBe quick.")
    replace(workspace, "shop/rates.py", "def load_rates", "def read_rates")
    patch(library, "Be quick.", "Use `total()`.")
    renamed = ["load_rates was renamed to read_rates in shop/rates.py"]
    assert stale(places) == renamed

    repair = patch(library, "load_rates", "read_rates")
    assert stale(places) == []
    actions.revert(library.store, actions.find_commit(library.store, repair.commit))
    assert stale(places) == renamed


def test_a_name_that_was_gone_before_the_lesson_is_no_anchor(library, workspace, places):
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    commit(workspace)
    create(library, body="`load_rates()` is gone.\nBe quick.")
    patch(library, "quick", "slow")
    assert stale(places) == []


def test_memory_is_anchored_and_its_warning_is_in_the_prompt(library, workspace):
    remember(library, "Prices come from shop/rates.py.")
    assert "Warning" not in library.memory_prompt()
    (workspace / "shop/rates.py").unlink()
    assert "MEMORY.md is stale: shop/rates.py no longer exists" in library.memory_prompt()


def test_an_archived_skill_comes_back_knowing_what_it_named(library, workspace, places):
    write(workspace, {"new.py": "def fresh_one(): pass\n"})
    create(library, body="Call `fresh_one()`.")
    library.store.change(Provenance("curator", "idle"), lambda draft: edits.archive(draft, "run-tests"))
    (workspace / "new.py").unlink()
    assert stale(places) == []
    actions.restore_skill(library.stores(), "run-tests")
    assert stale(places) == ["fresh_one is no longer defined in new.py"]


def test_a_hand_edit_is_committed_with_anchors_even_those_that_broke_meanwhile(library, workspace, places):
    write_skill(places.store / "skills", "mine", "Call `load_rates()` and `total()`.")
    replace(workspace, "shop/rates.py", "load_rates", "read_rates")
    library.store.commit_hand_edits()
    record = records.decode((places.store / "state/mine.anchors").read_bytes(), "")[""]
    assert {name for name, anchor in record.items() if anchor.kind} == {"load_rates", "total"}


def test_a_skills_own_file_and_the_users_global_skills_are_not_anchors(library, workspace, places):
    write(workspace, {"scripts/go.sh": "true"})
    write(write_skill(workspace / ".claude/skills", "own", "Run scripts/go.sh").parent, {"scripts/go.sh": ""})
    write_skill(places.user_store / "skills", "global", "Read calc.py.")
    assert [page.anchored() for page in library.anchors.pages(library.skills())] == [[]]


def test_a_shared_record_cannot_point_outside_and_a_newer_one_is_refused(library, places):
    create(library, body="Call `total()`.")
    record = places.store / "state/run-tests.anchors"
    record.write_text('<<<<<<<\n{"reference":"total","kind":"symbol","paths":["../other.py"]}\n')
    assert stale(places) == []
    record.write_text('{"version":2}\n')
    with pytest.raises(NightdeskError, match="newer Nightdesk"):
        stale(places)
    assert library.stale(library.skills()) == {}
    patch(library, "Call", "Use")
    assert record.read_text() == '{"version":2}\n'


def test_many_skills_in_one_commit_share_one_search(library, monkeypatch):
    searches, search = [], ripgrep.hits
    monkeypatch.setattr(
        ripgrep, "hits", lambda *args, **kwargs: searches.append(1) or search(*args, **kwargs)
    )
    library.store.change(
        Provenance("agent", "several"),
        lambda draft: [edits.create(draft, f"s{n}", "Use it.", f"Call step_{n}().") for n in range(5)],
    )
    assert len(searches) == 1


PIECES = [
    "`",
    "```",
    "\n",
    "\r\n",
    " ",
    "a_b",
    "A.b",
    "x/y.py",
    "::",
    "()",
    "make ",
    "npm run ",
    "é",
    "中",
    "_",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_a_mention_stands_exactly_where_it_says(text):
    for mention in mentions_in(text):
        written = shown_lines(text)[mention.line - 1][mention.start : mention.end]
        assert written in (mention.reference, mention.reference.rpartition(" ")[2])
        assert written in passage(text, mention.line)
