import os
import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.core.errors import NightdeskError
from server.core.json_lines import read_lines
from server.core.lines import editor_lines, shown_lines

MB = 2**20


@given(st.text("a\r\n\f\u2028\ud800"))
def test_an_editor_ends_lines_at_cr_and_lf_alone(text):
    assert editor_lines(text) == re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
    assert shown_lines(f"\ufeff{text}") == re.split(r"\r\n|\r|\n", text)


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_json_lines_are_read_however_they_were_saved(tmp_path, ending):
    (path := tmp_path / "in.jsonl").write_bytes(ending.join([b"\xef\xbb\xbf{}", b" ", b"[1] "]))
    assert list(read_lines(path, 1)) == [(1, b"{}"), (3, b"[1]")]


@pytest.mark.parametrize("size", [MB - 1, MB, MB + 1, 3 * MB - 1])
def test_a_long_line_is_read_whole(tmp_path, size):
    lines = [b"1" * size, b"2", b"3" * size]
    (path := tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    assert list(read_lines(path, 3)) == list(enumerate(lines, 1))


def test_a_line_that_is_too_long_is_refused_without_being_held(tmp_path):
    (path := tmp_path / "in.jsonl").write_bytes(b"{}\n")
    os.truncate(path, 100 * MB)
    tracemalloc.start()
    try:
        with pytest.raises(NightdeskError, match=r"Line 2 of .* is over 64 MB long"):
            list(read_lines(path, 64))
        assert tracemalloc.get_traced_memory()[1] < 16 * MB
    finally:
        tracemalloc.stop()
