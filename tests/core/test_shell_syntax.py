import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server.core.shell_syntax import parse


def words(line):
    return [[word.text for word in command.words] for command in parse(line).commands]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a 'b c' d\\ e \"f;g\"", [["a", "b c", "d e", "f;g"]]),
        ("a&&b||c;d|e\nf", [["a"], ["b"], ["c"], ["d"], ["e"], ["f"]]),
        ("X=1 a Y=2 2>&1 >out # b; c", [["a", "Y=2"]]),
        ("a#b \\\n c", [["a#b", "c"]]),
        ("a <<'END' | b\nc; d\nEND\ne", [["a"], ["b"], ["e"]]),
        ('a "$(b ")"; c)" <(d)', [["a", '$(b ")"; c)', "<(d)"]]),
        ("for x in a b; do if [[ a && b ]]; then (c done); fi; done", [["c", "done"]]),
    ],
)
def test_a_line_is_split_as_bash_splits_it(line, expected):
    assert words(line) == expected


@pytest.mark.parametrize(
    "line",
    ["a 'b", 'a "b', "a $(b", "a )", "a >", "f() { a; }", "case a in a) b;; esac", "a <<E\nb", "$(" * 999],
)
def test_what_is_broken_or_unusual_is_not_guessed_at(line):
    assert parse(line) is None


def test_an_ampersand_sends_its_whole_list_to_the_background():
    commands = parse("a; b && { c; d; } & e").commands
    assert [command.background for command in commands] == [False, True, True, True, False]


@settings(max_examples=300)
@given(st.text("ab \t\n\r'\"\\;&|<>()$`{}#=~*![]2-", max_size=14))
def test_literal_words_are_the_ones_that_bash_passes(text):
    line = f"show first {text}"
    script = parse(line)
    if not script or len(script.commands) != 1 or script.operators:
        return
    (command,) = script.commands
    if command.redirections or any(word.expands or word.globs for word in command.words):
        return
    done = subprocess.run(["bash", "-c", "show() { printf '%s\\0' \"$@\"; }; " + line], capture_output=True)
    assert done.stdout.decode().split("\0")[:-1] == words(line)[0][1:]
