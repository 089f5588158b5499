import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from server.core.decoding import NotTextError, decode

CODE = "def f(x):\r\n    return x + 1\n\n" * 400


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("utf-8-sig", "é 😀\n"),
        ("latin-1", "; não\nname=x\n"),
        ("latin-1", "café naïve\n"),
        ("latin-1", "# été à côté\n"),
        ("shift_jis", "; 設定\n"),
        ("cp1252", "input;expected\nMüller;1,5 €\n"),
        ("shift_jis", "; 設定\nname=東京\n"),
        ("shift_jis", "// こんにちは\n"),
        ("gbk", "# 中文\n"),
        ("gbk", "# 读取配置文件并返回结果\n"),
        ("euc_kr", "# 설정 파일을 읽습니다\n"),
        ("cp1251", "# Чтение файла настроек\n"),
        ("cp1251", "# Считает сумму\n"),
        ("iso8859_15", "#!/bin/python\n# coding: iso-8859-15\n# 5 €\n"),
        ("koi8_r", '<?xml version="1.0" encoding="KOI8-R"?>\n<a>сумма</a>\n'),
        ("euc_jp", "# 合計を計算する\n"),
        ("utf-16", "é 😀"),
        ("utf-16-le", "x = 1\ny = 2\n"),
        ("utf-16-be", "\ufeffx = '中'\n"),
        ("utf-32", "x = 1\n"),
    ],
)
def test_text_is_read_as_it_was_written(codec, text):
    for whole in (text, text + CODE):
        found = decode(data := whole.encode(codec))
        assert found.text == whole.removeprefix("\ufeff")
        assert found.encoding.encode(found.text) == data


def test_one_stray_byte_does_not_change_the_encoding():
    assert decode("größe ".encode() + b"\xff\n").text == "größe \udcff\n"


@given(st.binary(max_size=40))
def test_any_bytes_come_back_exactly_or_are_refused(data):
    with suppress(NotTextError):
        text, encoding = decode(data)
        assert encoding.encode(text) == data


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"\x7fELF\2\1\1" + bytes(57), b"a\0b"])
def test_binary_is_refused_by_name(data):
    with pytest.raises(NotTextError, match="blob is binary"):
        decode(data, "blob")


def test_utf8_needs_no_detector():
    code = "import sys, server.core.decoding as d; d.decode('é'.encode()); print(*sys.modules)"
    assert b"charset_normalizer" not in subprocess.check_output([sys.executable, "-c", code])
