import sqlite3

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from server.core.words import query_terms, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("getUserName", "get_user_name"),
        ("HTTPServer", "http_server"),
        ("MAX_RETRIES", "maxRetry"),
        ("URLs", "url"),
        ("migrations failed", "migration fails"),
        ("it broke", "it breaks"),
        ("Café Łódź Straße", "cafe lodz strasse"),
        ("cafe\u0301", "café"),
        ("doesn’t", "doesn't"),
        ("Maria's", "maria"),
        ("ｒｅｄｉｓ ﾃﾞｰﾀ", "redis データ"),
        ("i++", "i"),
        ("__init__", "init"),
    ],
)
def test_spellings_of_one_thing_meet(one, other):
    assert terms(one) == terms(other) != []


def test_an_identifier_gives_its_parts_and_their_join():
    assert terms("GitHub") == ["git", "hub", *terms("github")]


def test_languages_named_with_signs_stay_apart():
    assert len({*terms("C C++ C#")}) == 3


def test_chinese_is_paired_and_parted_from_latin_that_touches_it():
    assert terms("用Kafka的缓存") == ["用", "kafka", "的缓", "缓存"]


def test_vowel_signs_do_not_break_a_word():
    assert terms("हिन्दी भाषा") == ["हिन्दी", "भाषा"]


def test_a_query_loses_its_stop_words_unless_it_has_nothing_else():
    assert query_terms("What's the lock for? The lock!") == ["lock"]
    assert query_terms("if the") == ["if", "the"]


@given(st.text())
@example("½ ⑴ ﷺ ŉ a'\u0301b _'s ͺ ゛")
def test_the_index_takes_each_term_as_one_token(text):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5(x, tokenize = 'ascii')")
    db.execute("CREATE VIRTUAL TABLE v USING fts5vocab(t, instance)")
    db.execute("INSERT INTO t VALUES (?)", (" ".join(terms(text)),))
    assert [term for (term,) in db.execute("SELECT term FROM v ORDER BY offset")] == terms(text)
