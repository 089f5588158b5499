"""One version of one file, and which of its definitions a reference names."""

import posixpath
import re
from functools import cached_property
from zlib import crc32

from ...core import symbols
from ...core.symbols import Definition
from .guessing import KEYWORDS, is_broken, likely_lines
from .similarity import Sketch, similarity, sketch, sketch_of_code
from .targets import targets, tool_of

SEPARATOR = re.compile(r"(::|[.#])")
SYMBOL = re.compile(r"[^\W\d]\w*((::|[.#])[^\W\d]\w*)*")
_MOST_TWINS = 50
_RECEIVERS = ("self", "this", "cls", "crate", "Self", "prototype")
_UNNAMED_MODULES = ("__init__", "index", "mod")
_TEST = re.compile(r"(^|/)(tests?/|specs?/|__(tests|mocks)__/|test_|conftest\.py)|[._](test|spec)\.\w+$")
_NAMED = re.compile(
    rf"\b(?:{KEYWORDS})\s+(?=(?:\([^)]*\)\s*|\w+[.:])?(\w+))|(?<![\w.])(\w+)(?=\??\s*[(=:<;{{])|\.(\w+)\s*=[^=]"
)


class SourceFile:
    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data
        self._sketches: dict[Definition, Sketch] = {}

    @cached_property
    def definitions(self) -> list[Definition]:
        if tool_of(self.path):
            return targets(self.path, self.data)
        return [found for found in symbols.definitions(self.path, self.data) if found.kind != "impl"]

    def named(self, reference: str) -> list[Definition]:
        tool, _, target = reference.rpartition(" ")
        if tool != tool_of(self.path):
            return []
        *owners, name = [target] if tool else parts_of(reference)
        if name.encode() not in self.data:
            return []
        return [found for found in self.definitions if found.name == name and self.is_owned(found, owners)]

    def hidden(self, reference: str) -> list[Definition]:
        """What a syntax error may be keeping from `named`. Enough to hold an anchor, but not to make one."""
        tool, _, target = reference.rpartition(" ")
        *owners, name = [target] if tool else parts_of(reference)
        if tool != tool_of(self.path) or name.encode() not in self.data:
            return []
        lines = self.data.decode("utf-8-sig", errors="replace").split("\n")
        if tool:
            key = re.compile(rf'(^|[\s"{{,]){re.escape(name)}("?\s*:\s*"|"\s*[:"])')
            numbers = [number for number, line in enumerate(lines, 1) if key.search(line)]
        else:
            outside = set(owners).difference(module_of(self.path))
            numbers = [number for number, words in likely_lines(lines, name) if _fit(outside, words)]
        if not (numbers and self._is_broken):
            return []
        kind = "class" if name[0].isupper() else "function"
        return [Definition(name, kind, n, n, ".".join(owners), lines[n - 1].strip()) for n in numbers]

    def is_owned(self, definition: Definition, owners: list[str]) -> bool:
        """Whether the qualifiers fit: `pkg.module.Class`, any of these in order, or an instance."""
        if not owners:
            return True
        if container := definition.container.rpartition(".")[2]:
            if len(owners) == 1 and _is_instance(owners[0], container):
                return True
            if owners[-1] != container:
                return False
        chain = iter(self.chain(definition)[:-1])
        return all(owner in chain for owner in owners)

    def chain(self, definition: Definition) -> list[str]:
        return [*module_of(self.path), *filter(None, definition.container.split(".")), definition.name]

    def code(self, definition: Definition) -> bytes:
        if definition.kind == "script":  # Several may share a line.
            return definition.signature.encode()
        return b"\n".join(self._lines[definition.line - 1 : definition.end_line])

    def sketch(self, definition: Definition | None = None) -> Sketch:
        if not definition:
            return sketch(filter(None, map(bytes.strip, self._lines[:5_000])))
        if definition not in self._sketches:
            self._sketches[definition] = sketch_of_code(self.code(definition), definition.name)
        return self._sketches[definition]

    def twins(self, definition: Definition) -> tuple[int, ...]:
        """The hashed names of the others that have the same sketch, if they are few."""
        same = {found.name for found in self.definitions if self.sketch(found) == self.sketch(definition)}
        hashes = sorted(map(_hashed, same - {definition.name}))
        return tuple(hashes) if len(hashes) <= _MOST_TWINS else ()

    def most_similar(
        self, wanted: Sketch, but: str, twins: tuple[int, ...]
    ) -> tuple[float, Definition | None]:
        """The one definition, not named `but`, that is most like `wanted`. None if two names tie."""
        others = [
            found for found in self.definitions if found.name != but and _hashed(found.name) not in twins
        ]
        scores = sorted(((similarity(wanted, self.sketch(found)), found) for found in others), reverse=True)
        names = {found.name for score, found in scores if score == scores[0][0]}
        return (scores[0][0] if scores else 0), (scores[0][1] if len(names) == 1 else None)

    def imports(self, name: str) -> bool:
        """Whether the file offers `name` though it does not define it: by an import, or as an alias."""
        statement = rb"^[ \t]*(?:from \S+ import|import|export|(?:pub )?use)\b *(?:type )?"
        names = rb"(?:[\w:]*[({][^)}]*?|[^\n;'\"(={]*?)(?<![\w.])%s(?![\w.]| as )" % re.escape(name.encode())
        return name.encode() in self.data and re.search(statement + names, self.data, re.M) is not None

    @cached_property
    def _is_broken(self) -> bool:
        return is_broken(self.path, self.data)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.data.split(b"\n")


def parts_of(reference: str) -> list[str]:
    *owners, name = SEPARATOR.split(reference)[::2]
    return [*(owner for owner in owners if owner not in _RECEIVERS), name]


def name_in(reference: str) -> str:
    """The last word of a symbol, or the target of a command."""
    return reference.rpartition(" ")[2] if " " in reference else parts_of(reference)[-1]


def module_of(path: str) -> list[str]:
    parts = posixpath.splitext(path)[0].removesuffix(".d").split("/")
    return parts[:-1] if parts[-1] in _UNNAMED_MODULES else parts


def _is_instance(owner: str, container: str) -> bool:
    instance = owner.replace("_", "")
    return len(instance) > 2 and container.lower().endswith(instance)


def _fit(owners: set[str], words: set[str]) -> bool:
    return all(owner in words or any(_is_instance(owner, word) for word in words) for owner in owners)


def _hashed(name: str) -> int:
    return crc32(name.encode(errors="replace"))


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def names_defined_by(line: str) -> dict[str, bool]:
    """The names that a line may define, and whether a keyword says so. Only parsing the file can tell."""
    found: dict[str, bool] = {}
    for declared, plain, assigned in _NAMED.findall(line):
        found.setdefault(declared or plain or assigned, bool(declared))
    return found
