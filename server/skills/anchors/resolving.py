"""From a mention to what it names: a path, a symbol or a command."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...core.symbols import Definition, supports
from .mentions import Mention, looks_like_code
from .records import Anchor
from .source import SYMBOL, SourceFile, is_test, name_in, parts_of
from .targets import tool_of
from .tree import FileListing, Tree

_MOST_PLACES, _MOST_PLACES_OF_A_WORD = 8, 3
_MOST_PARSED = 24
_MOST_ANCESTORS = 20
_CLASSES = ("class", "struct", "interface", "trait", "enum", "module", "type")
_FILE_NAME = re.compile(r".*\.(py|js|ts|go|rs|md|json|toml|ya?ml|txt|sh)")


class Place(NamedTuple):
    source: SourceFile
    definition: Definition


def resolve(tree: Tree, mentions: Sequence[Mention], wanted: set[str]) -> dict[str, Anchor]:
    """An entry for each wanted reference; that of one which names nothing has no kind."""
    anchors = {reference: _path_anchor(tree, reference) for reference in wanted}
    tree.search(name for ref, anchor in anchors.items() if not anchor.kind for name in names_to_search(ref))
    files_on: dict[int, list[str]] = {}
    for mention in mentions if wanted else ():
        if supports(mention.reference):
            files_on.setdefault(mention.line, []).extend(find_paths(tree, tree.listing, mention.reference))
    for reference in [reference for reference, anchor in anchors.items() if not anchor.kind]:
        own = [mention for mention in mentions if mention.reference == reference]
        if " " in reference:
            places = [p for folder in {m.folder for m in own} for p in find_command(tree, reference, folder)]
        else:
            beside = dict.fromkeys(path for mention in own for path in files_on.get(mention.line, ()))
            places = _symbol_places(tree, reference, beside)
        anchors[reference] = anchor_at(reference, places)
    return anchors


def anchor_at(reference: str, places: Sequence[Place]) -> Anchor:
    if not places:
        return Anchor(reference)
    places = sorted(places, key=lambda place: is_test(place.source.path))
    source, definition = places[0]
    # The place of an attribute is its class, which must not pass for the attribute's new name.
    sketch = source.sketch(definition) if definition.name == name_in(reference) else ()
    paths = tuple(dict.fromkeys(place.source.path for place in places))[:_MOST_PLACES]
    twins = source.twins(definition)
    rival = source.most_similar(sketch, definition.name, twins)[0]
    return Anchor(reference, "command" if " " in reference else "symbol", paths, sketch, rival, twins)


def names_to_search(reference: str) -> list[str]:
    return (
        parts_of(reference)[-2:]
        if SYMBOL.fullmatch(reference) and not _FILE_NAME.fullmatch(reference)
        else []
    )


def spelled_path(tree: Tree, reference: str) -> str:
    with suppress(ValueError):
        return Path(reference).relative_to(tree.base).as_posix()
    return reference.replace("\\", "/").rstrip("/")


def exact_paths(tree: Tree, reference: str) -> list[str]:
    path = spelled_path(tree, reference)
    return [posixpath.normpath(f"{tree.prefix}/{path}"), path]


def find_paths(tree: Tree, listing: FileListing, reference: str) -> list[str]:
    """Find a path from the workspace or checkout; else the few that end so, also as `pkg.module`."""
    if exact := [path for path in exact_paths(tree, reference) if path in listing]:
        return exact[:1]
    path = spelled_path(tree, reference)
    found = listing.ending_in(path) if re.search(r"[./\\]", reference) else []
    if not found and SYMBOL.fullmatch(reference) and "." in reference:
        found = listing.ending_in(f"{path.replace('.', '/')}.py") or listing.ending_in(path.replace(".", "/"))
    return found if len(found) <= _MOST_PLACES_OF_A_WORD else []


def find_command(tree: Tree, reference: str, folder: str) -> list[Place]:
    """Find a command's target in the folder where it is run, or else further down."""
    files = [path for path in tree.listing.manifests if tool_of(path) == reference.rpartition(" ")[0]]
    for start in (tree.prefix, "."):
        there = posixpath.normpath(f"{start}/{folder}")
        if own := [path for path in files if (posixpath.dirname(path) or ".") == there]:
            included = [path for path in files if path.endswith((".mk", ".just"))]
            if found := places_in(tree.sources(own), reference) or places_in(
                tree.sources(included), reference
            ):
                return found
    found = [] if folder else places_in(tree.sources(files[:200]), reference)
    return found if len(found) <= _MOST_PLACES_OF_A_WORD else []


def find_symbol(tree: Tree, reference: str, *, hidden: bool = False) -> list[Place]:
    """Find a symbol's definitions; with `hidden`, also those behind a syntax error."""
    if not (names := names_to_search(reference)):
        return []
    files = tree.may_define(names[-1])
    if len(names) > 1:
        homes = set(tree.may_define(names[0]))
        files.sort(key=lambda path: path not in homes and names[0] not in path)
    sources = tree.sources(files[:_MOST_PARSED])
    return places_in(sources, reference, hidden=hidden) or _as_member(tree, reference, hidden)


def places_in(sources: Iterable[SourceFile], reference: str, *, hidden: bool = False) -> list[Place]:
    return [
        Place(source, found)
        for source in sources
        for found in source.named(reference) or (source.hidden(reference) if hidden else ())
    ]


def attribute_of(place: Place, name: str) -> bool:
    """Whether a class has a member that no grammar lists: `self.name = …`, a field, an enum's member."""
    member = rb"\b(?:self|this)\.%s\s*[:=][^=]|^\s*(?:pub |readonly )?%s\??\s*(?:[:=,]|$)"
    pattern = member % ((re.escape(name.encode()),) * 2)
    if place.source.path.endswith((".py", ".pyi")):  # There the second form would be a parameter.
        pattern = pattern.partition(b"|^")[0]
    return re.search(pattern, place.source.code(place.definition), re.M) is not None


def _path_anchor(tree: Tree, reference: str) -> Anchor:
    if not (paths := find_paths(tree, tree.listing, reference)):
        return Anchor(reference)
    if paths[0] in tree.listing.folders and not re.search(r"[./\\]", reference):
        return Anchor(reference)  # A bare word such as `build` more often means something else.
    source = tree.source(paths[0])
    return Anchor(
        reference, "path", tuple(paths), source.sketch() if source else tree.listing.sketch(paths[0])
    )


def _symbol_places(tree: Tree, reference: str, beside: Iterable[str]) -> list[Place]:
    """A file named on the same line settles which of several is meant."""
    if not names_to_search(reference):
        return []
    meant, everywhere = places_in(tree.sources(beside), reference), find_symbol(tree, reference)
    is_vague = len({p.source.path for p in everywhere}) > _MOST_PLACES_OF_A_WORD and not looks_like_code(
        reference
    )
    return meant if is_vague else meant + everywhere


def _as_member(tree: Tree, reference: str, hidden: bool) -> list[Place]:
    """`Class.name`, where the class inherits it or sets it as an attribute."""
    *owners, _ = parts_of(reference)
    if not owners or not owners[-1][0].isupper():
        return []
    name = name_in(reference)
    classes = _classes(tree, ".".join(owners), hidden)
    for place in classes:  # grows while it is walked
        own = [d for d in place.source.named(name) if d.container.endswith(place.definition.name)]
        if hidden and not own:
            own = place.source.hidden(f"{place.definition.name}.{name}")
        if own or attribute_of(place, name):
            return [Place(place.source, own[0] if own else place.definition), classes[0]]
        for base in re.findall(
            r"\b_?[A-Z]\w*", place.definition.signature.partition(place.definition.name)[2]
        ):
            alias = re.search(rb"(\w+) as %s\b" % base.encode(), place.source.data)
            if len(classes) < _MOST_ANCESTORS:
                found = _classes(tree, alias[1].decode() if alias else base, hidden)
                known = {(other.source.path, other.definition) for other in classes}
                classes += [other for other in found if (other.source.path, other.definition) not in known]
    return []


def _classes(tree: Tree, reference: str, hidden: bool) -> list[Place]:
    sources = tree.sources(tree.may_define(name_in(reference))[:_MOST_PLACES])
    return [p for p in places_in(sources, reference, hidden=hidden) if p.definition.kind in _CLASSES]
