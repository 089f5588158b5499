"""Text to index terms, the same way for what is stored and for what is asked.

Terms are lower-case stems with no accents and no spaces. Index them with FTS's `ascii` or `simple` tokenizer.
"""

import re
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from snowballstemmer import stemmer

# Thai, Lao, Hangul, kana and Han: scripts whose words are not, or not only, set apart by spaces.
_UNSPACED = "\u0e00-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff\u0e31-\u0ece\u3099\u309a"
_WORD = re.compile(rf"[\w{_MARKS}]+(?:['’][a-zA-Z]{{1,2}}\b|\+\+|#)?")
_UNSPACED_RUN = re.compile(f"([{_UNSPACED}]+)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_JOINTS = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b|s[A-Z_])[a-z])")
_ENDING = re.compile(r"['’](?:s|d|m|ll|re|ve)$|['’]|\+\+|#", re.IGNORECASE)
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LANGUAGES = {"c++": "cpp", "g++": "gpp", "c#": "csharp", "f#": "fsharp"}
_LONGEST_WORD = 100
_REMEMBERED_WORDS = 30_000

_STOP_WORDS = """
a about after again all also am an and any anything are as at be been before being both but by can could did
do does doing during each for from had has have having he her hers him his how i if in into is it its just
me might my of on or our ours she should so some something such than that the their theirs them then there
these they this those to too us very was we were what when where which while who whom whose why will with
would you your yours
"""
_IRREGULAR = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
child:children choose:chose,chosen come:came draw:drew,drawn drive:drove,driven eat:ate,eaten
fall:fell,fallen feel:felt fight:fought find:found fly:flew,flown forget:forgot,forgotten
freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard
hide:hid,hidden hold:held index:indices keep:kept know:knew,known lead:led lose:lost make:made man:men
mean:meant meet:met overwrite:overwrote,overwritten pay:paid rebuild:rebuilt rewrite:rewrote,rewritten
ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent shoot:shot show:shown
sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen stick:stuck
swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown understand:understood
wake:woke wear:wore,worn win:won woman:women write:wrote,written
"""

_STOPS = frozenset(_STOP_WORDS.split())
_BASE_FORMS = {
    form: base
    for base, forms in (entry.split(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}


class _English(threading.local):
    """A stemmer keeps state, so threads cannot share one. It is PyStemmer's where that is installed."""

    def __init__(self) -> None:
        english = stemmer("english")
        english.maxCacheSize = 0  # PyStemmer's cache costs more than it saves.
        self.stem = english.stemWord


_english = _English()


def _stem(word: str) -> str:
    return str(_english.stem(word))


def terms(text: str) -> list[str]:
    """Every term, in order. An identifier gives its parts and then their join: `get user name getusernam`."""
    return list(chain.from_iterable(map(_word_terms, _WORD.findall(text))))


def query_terms(text: str) -> list[str]:
    """The distinct terms that are worth asking for: no stop words, unless there is nothing else."""
    words = _WORD.findall(text)
    telling = [word for word in words if not is_stop_word(word)] or words
    return list(dict.fromkeys(chain.from_iterable(map(_word_terms, telling))))


def words(text: str) -> Iterator[tuple[re.Match[str], tuple[str, ...]]]:
    """Each word where it stands, with its terms."""
    return ((match, _word_terms(match[0])) for match in _WORD.finditer(text))


def stems(plain_words: Iterable[str]) -> set[str]:
    """Stem many words that are already folded, such as guesses at a misspelt one."""
    return set(map(_stem, plain_words))


def is_stop_word(word: str) -> bool:
    return _ENDING.sub("", word).lower() in _STOPS


def is_unspaced(term: str) -> bool:
    """Whether this is a piece of Chinese, Japanese or the like, which is indexed in pairs of characters."""
    return _UNSPACED_RUN.match(term) is not None


def fold(word: str) -> str:
    """A word in the alphabet of the terms, but neither split nor stemmed."""
    return _unaccented(word).casefold().translate(_STROKED).replace("_", "")


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", word)))


class _Remembered(dict[str, tuple[str, ...]]):
    """A cache whose hits run no Python, and which keeps no long word."""

    def __missing__(self, word: str) -> tuple[str, ...]:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        found = _split(word)
        if len(word) <= _LONGEST_WORD:
            self[word] = found
        return found


_word_terms = _Remembered().__getitem__


def _split(word: str) -> tuple[str, ...]:
    if word.isascii() and word.isalnum() and word[1:].islower() and len(word) <= _LONGEST_WORD:
        return (_term(word),)
    if word.isascii() and word.isidentifier():
        return _identifier_terms(word)
    found: list[str] = []
    for index, run in enumerate(_UNSPACED_RUN.split(_unaccented(word))):
        if index % 2:
            found += map("".join, pairwise(run)) if len(run) > 1 else run
        elif language := _LANGUAGES.get(run.lower()):
            found.append(language)
        else:
            found += _identifier_terms(_ENDING.sub("", run))
    return tuple(found)


def _identifier_terms(name: str) -> tuple[str, ...]:
    parts = [part for part in (name.split("_") if name.islower() else _JOINTS.split(name)) if part]
    if len(parts) > 1:
        parts.append("".join(parts))
    return tuple([term for part in parts if len(part) <= _LONGEST_WORD and (term := _term(part))])


def _term(part: str) -> str:
    # Unfolding a sign such as ½ or ⑴ can leave punctuation, at which FTS would split the term.
    plain = part.lower() if part.isascii() and part.isalnum() else "".join(_WORD.findall(fold(part)))
    return _stem(_BASE_FORMS.get(plain, plain))
