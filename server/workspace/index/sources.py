"""Which files the index holds, of what kind each is, and their text."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ...core import ripgrep
from ...core.decoding import NotTextError, decode
from ...core.places import Places, config_file
from ...core.symbols import supports
from ...guard.secrets.files import is_secret_file

MAX_FILES = 50_000
MAX_FILES_OUTSIDE_GIT = 5_000
"""A folder that is no checkout may be the user's whole home."""
MAX_SOURCE_BYTES = 1_000_000
MAX_TEXT_BYTES = 250_000
_MAX_LISTED = 300_000
_MINIFIED_LINE = 1_000
_INSTALLED = [f"--glob=!{name}/" for name in ("node_modules", "site-packages", ".venv", "venv")]
"""Left out also where no ignore file names them."""
_UNSHOWABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")

_TEST = re.compile(
    r"(^|/)(tests?|testing|specs?|__tests__|testdata|fixtures|e2e)/|(^|/)(test_|conftest\.|tests?\.)[^/]*$"
    r"|[._-](test|spec)s?(-d)?\.\w+$|[a-z]Tests?\.\w+$"
)
_DOC = re.compile(r"(^|/)(docs?|documentation)/|\.(md|mdx|rst|txt|adoc)$", re.IGNORECASE)
_DATA = re.compile(
    r"(^|/)\.|(^|/)[^./]*$|\.(json\w?|ya?ml|toml|ini|cfg|conf|xml|svg|csv|tsv|lock|sum|mod|in|pot?|snap|map|log"
    r"|ipynb|html|properties|patch|diff|tex|\d)$"
)
_ASIDE = re.compile(r"(^|/)(examples?|samples?|bench\w*|vendor|third_party|extern\w*|deps|dist)/")
_TEST_AFFIX = re.compile(r"^(unit)?tests?_|[_-](test|spec)s?$|(?<=[a-z])Tests?$")


async def list_files(places: Places) -> list[str]:
    """Those that are neither ignored nor secret. Past the cap, source files and shallow ones come first."""
    prefix = f"{places.root.as_posix().rstrip('/')}/"
    own = tuple(f"{path.resolve().as_posix()}/" for path in (places.home, config_file()))

    def keep(name: str) -> bool:
        return not (
            _UNSHOWABLE.search(name) or is_secret_file(prefix + name) or f"{prefix}{name}/".startswith(own)
        )

    options = ("--files", *_INSTALLED, *ripgrep.ignore_options(places))
    names = await ripgrep.paths(places.root, options, limit=_MAX_LISTED, keep=keep)
    names.sort(key=lambda name: (not supports(name), is_aside(name), name.count("/"), name))
    return names[: MAX_FILES if places.checkout else MAX_FILES_OUTSIDE_GIT]


def read_text(root: Path, name: str) -> str:
    """As the file tools read it. Empty for what is gone, a link, binary, too large or minified."""
    path = os.path.normpath(os.path.join(root, name))
    with suppress(OSError, NotTextError):
        if os.path.realpath(path) == path and os.path.isfile(path) and os.path.getsize(path) <= _limit(name):
            data = Path(path).read_bytes()
            # Trying each image as UTF-16 would slow the build.
            if b"\0" not in data or data.startswith((b"\xff\xfe", b"\xfe\xff")):
                return indexable(name, decode(data).text)
    return ""


def indexable(name: str, text: str) -> str:
    """The text, or nothing if it is binary, too large or minified."""
    is_plain = "\0" not in text and len(text) <= min(_limit(name), _MINIFIED_LINE * (text.count("\n") + 5))
    return text if is_plain else ""


def is_source(name: str) -> bool:
    """Code in any language that is no test, example or vendored copy."""
    return not (is_test(name) or is_doc(name) or is_aside(name) or _DATA.search(name))


def is_test(name: str) -> bool:
    return _TEST.search(name) is not None


def is_doc(name: str) -> bool:
    return _DOC.search(name) is not None


def is_aside(name: str) -> bool:
    """Examples, benchmarks and other people's code."""
    return _ASIDE.search(name) is not None


def subject(name: str) -> str:
    """What a file shares with its test: `parser` for both `parser.go` and `tests/test_parser.py`."""
    folder, _, base = name.rpartition("/")
    stem = _TEST_AFFIX.sub("", base.partition(".")[0]).lower().strip("_")
    return folder.rpartition("/")[2] if stem in ("init", "index", "mod", "") else stem


def _limit(name: str) -> int:
    return MAX_SOURCE_BYTES if supports(name) else MAX_TEXT_BYTES
