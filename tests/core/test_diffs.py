import random
import subprocess

from hypothesis import given
from hypothesis import strategies as st

from server.core.diffs import changes, merge, unified
from server.core.lines import split_lines

texts = st.text("ab\n\r\x0c\udcff", max_size=30)


def patched(old, new):
    result = list(old)
    for change in reversed(changes(old, new)):
        result[change.start : change.end] = new[change.new_start : change.new_end]
    return result


@given(texts, texts)
def test_changes_turn_one_text_into_the_other(before, after):
    assert "".join(patched(split_lines(before), split_lines(after))) == after
    assert merge(before, before, after) == merge(before, after, before) == after


@given(st.integers(), st.sampled_from([3, 300, 100_000]))
def test_changes_of_long_texts_are_right(seed, variety):
    rng = random.Random(seed)
    old = [f"{rng.randrange(variety)}\n" for _ in range(600)]
    new = list(old)
    for _ in range(20):
        at, source = rng.randrange(500), rng.randrange(500)
        new[at : at + rng.randrange(4)] = old[source : source + rng.randrange(4)]
    assert patched(old, new) == new


def test_distant_changes_in_a_long_repetitive_file_stay_apart():
    old = ["same\n"] * 50_000
    assert len(changes(old, ["first\n", *old[2:], "last\n"])) == 2


def test_git_applies_our_diff(tmp_path):
    before = "".join(f"{n}\n" for n in range(30)) + "end"
    after = "top\n" + before.replace("\n14\n", "\n").replace("end", "END\n")
    (tmp_path / "f").write_text(before)
    subprocess.run(["git", "apply"], input=unified(before, after, "f").encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "f").read_text() == after


def test_merge_joins_neighbouring_changes_and_refuses_rival_ones():
    assert merge("a\nb\n", "A\nb\n", "a\nB\n") == "A\nB\n"
    assert merge("a\nb\n", "A\nb\n", "x\nb\n") is None
    assert merge("a\n", "a\nb\n", "a\nc\n") is None
    assert merge("a\n", "a", "a\nc\n") is None
