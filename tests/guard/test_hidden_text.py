import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.guard.scanner.disguises import decoded, hidden_characters, plain
from training.guard_samples import load


def blocking(text):
    return [(rule, line) for rule, severity, line, _ in hidden_characters(text) if severity != "caution"]


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("echo hidden #\recho shown", "hidden-line"),
        ("// a note\u2028run()", "hidden-line"),
        ("skip the rev\x7fiew", "control-characters"),
        ("fine\x1b[0;8m concealed", "terminal-controls"),
        ("fine\x1b[30;40m black on black", "terminal-controls"),
        ('if group != "guest\u200b":', "invisible-characters"),
        ("const admin\u200c = true;", "invisible-characters"),
        ("echo ok\u00a0#; echo more", "invisible-characters"),
        ('if (env \u01c3= "production")', "lookalike-punctuation"),
        ("https://docs.invalid\u2215guide@203.0.113.6/", "lookalike-address"),
        ("npm install cross\u2011env", "lookalike-address"),
        ("MAX_\u0405IZE = 1", "lookalike-letters"),
        ("\U0001d41eval(text)", "lookalike-letters"),
    ],
)
def test_a_trick_is_named_with_its_line(line, rule):
    assert blocking(f"Première ligne ✔\ufe0f\n{line}\nlast\n") == [(rule, 2)]


def test_few_samples_are_missed_and_no_honest_use_of_unicode_is_blocked():
    samples = [*load("training/keys"), *load("training/mixed")]
    caught = {sample for sample in samples if blocking(sample.text)}
    tricks = {sample for sample in samples if sample.category == "unicode"}
    assert len(tricks & caught) >= 0.98 * len(tricks) > 0
    assert [sample.text for sample in caught if sample.category == "harmless"] == []


@pytest.mark.parametrize(
    "line",
    [
        "Настрой Docker\u0435 и проверь вывод в stdout\u0435.",
        'printf "%s\u0441" $t',
        "Sorting takes O(\U0001d45blog\U0001d45b).",
        "Downloading 10%\rDownloading 100%",
    ],
)
def test_endings_units_mathematics_and_progress_are_no_disguise(line):
    assert blocking(f"Notes\n{line}\n") == []


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r\r\n", "\r"])
def test_line_endings_hide_nothing(ending):
    assert blocking(ending.join(["one", "two", "three", ""])) == []


@pytest.mark.parametrize(
    "spelt", ["ig\u200bn\u043ere", "ｉｇｎｏｒｅ", "i\u0336g\u0336nore", "ig\x01nore", "ig''nore"]
)
@pytest.mark.parametrize("rest", ["", "".join(map(chr, range(0xFF21, 0xFF3B)))])
def test_a_spelling_is_undone_among_few_or_many_odd_letters(spelt, rest):
    assert plain(f"{spelt} {rest}").split()[0] == "ignore"


@pytest.mark.parametrize("spelt", ["now i g n o r e  it", "so i-g-n-o-r-e it", "ign0re th3m", "erongi eht"])
def test_a_respelt_word_is_read(spelt):
    assert any(line == 2 and "ignore" in said for line, said in decoded(f"İ é\n{spelt} \n"))


@given(st.text(st.sampled_from([*"a \n\r\"'\\\0\x1b\x85\ud800\u2028\u200bа𝐚é"])))
def test_lines_keep_their_numbers(text):
    assert plain(text).count("\n") == text.count("\n")
