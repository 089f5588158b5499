"""Whether an anchor still holds and, if not, where it went."""

import posixpath
import re
from typing import NamedTuple

from .past import coexisting, last_move
from .records import Anchor
from .resolving import Place, attribute_of, exact_paths, find_paths, find_symbol, places_in, spelled_path
from .similarity import SKETCH_SIZE, similarity
from .source import SEPARATOR, is_test, module_of, name_in, parts_of
from .targets import tool_of
from .tree import Tree

_SIMILAR, _SAME = 0.5, 0.9
_MOST_COMPARED = 200


class AnchorStatus(NamedTuple):
    paths: tuple[str, ...]
    """Where it is now, or where it went."""
    problem: str = ""
    """Completes a sentence that begins with the reference. Empty while the anchor holds."""
    replacement: str = ""
    replaces_file: bool = False
    """The name is right; the replacement is for the file that the line places it in."""


def check_in_place(tree: Tree, anchor: Anchor, file: str) -> AnchorStatus | None:
    """Check an anchor in its own files; None if they cannot tell. `file` is the one that its line names."""
    paths = (file,) if file else anchor.paths
    if anchor.kind == "path":
        return AnchorStatus(left) if (left := tuple(filter(tree.exists, paths))) else None
    # A test's stand-in of the same name must not hide that the real one was renamed.
    homes = tuple(path for path in anchor.paths if not is_test(path)) or anchor.paths
    *owners, name = parts_of(anchor.reference)
    for source in tree.sources([file] if file else homes):
        classes = places_in([source], ".".join(owners)) if owners and not anchor.sketch else []
        is_there = source.named(anchor.reference) or any(attribute_of(place, name) for place in classes)
        if is_there or source.hidden(anchor.reference):
            return AnchorStatus(paths)
    return _renamed(tree, anchor, paths, _SAME) if len(homes) == 1 else None


def gone(anchor: Anchor, file: str) -> AnchorStatus:
    where = file or anchor.paths[0]
    return AnchorStatus(
        (), "no longer exists" if anchor.kind == "path" else f"is no longer defined in {where}"
    )


def search_for(tree: Tree, anchor: Anchor, file: str) -> AnchorStatus:
    """Search the workspace for an anchor that its own files could not settle."""
    paths = (file,) if file else anchor.paths
    if anchor.kind == "path":
        return _path(tree, anchor) or gone(anchor, file)
    found = _command(tree, anchor) if anchor.kind == "command" else _symbol(tree, anchor, file)
    if not found and not tree.exists(paths[0]):
        paths = tuple(filter(None, [last_move(tree, paths[0])]))
    return found or _renamed(tree, anchor, paths, _SIMILAR) or gone(anchor, file)


def _symbol(tree: Tree, anchor: Anchor, file: str) -> AnchorStatus | None:
    reference, name = anchor.reference, name_in(anchor.reference)
    places = find_symbol(tree, reference)
    paths = tuple(dict.fromkeys(p.source.path for p in places or find_symbol(tree, reference, hidden=True)))
    if paths and (not file or file in paths or not tree.exists(file)):
        return AnchorStatus(paths)  # The text is still right, or else its path is what gets flagged.
    owners = parts_of(reference)[:-1]
    for source in [] if file else tree.sources(anchor.paths):
        if source.imports(name) and set(owners) <= set(module_of(source.path)):
            return AnchorStatus((source.path,))
    candidates = places or (find_symbol(tree, name) if owners else [])
    candidates = [place for place in candidates if not places or place.source.path not in anchor.paths]
    scored = [(similarity(anchor.sketch, p.source.sketch(p.definition)), p) for p in candidates]
    scored.sort(key=lambda pair: -pair[0])
    if not scored or (scored[0][0] < _SIMILAR and not (len(places) == 1 and len(anchor.paths) == 1)):
        return None
    best = scored[0][1]
    path = best.source.path
    if places:
        return AnchorStatus((path,), f"moved from {file} to {path}", path, replaces_file=True)
    spelling = _respell(reference, best)
    return AnchorStatus((path,), f"is now {spelling}, in {path}", spelling)


def _command(tree: Tree, anchor: Anchor) -> AnchorStatus | None:
    tool, folder = anchor.reference.rpartition(" ")[0], posixpath.dirname(anchor.paths[0])
    files = [path for path in tree.listing.manifests if tool_of(path) == tool][:_MOST_COMPARED]
    places = places_in(tree.sources(files), anchor.reference, hidden=True)
    for source, definition in places:
        if posixpath.dirname(source.path) == folder or source.path.endswith((".mk", ".just")):
            return AnchorStatus((source.path,))
        if len(places) == 1 and similarity(anchor.sketch, source.sketch(definition)) >= _SAME:
            is_included = anchor.paths[0].endswith((".mk", ".just"))
            return AnchorStatus((source.path,), "" if is_included else f"moved to {source.path}")
    return None


def _renamed(tree: Tree, anchor: Anchor, paths: tuple[str, ...], least: float) -> AnchorStatus | None:
    for source in tree.sources(paths[:1]):
        score, definition = source.most_similar(anchor.sketch, name_in(anchor.reference), anchor.twins)
        if not definition or score < least or score <= anchor.rival:
            continue
        # Short definitions are all alike, so there a looser match needs a word in common as well.
        shared = _words(name_in(anchor.reference)) & _words(definition.name)
        if score >= _SAME or len(anchor.sketch) == SKETCH_SIZE or shared:
            is_command = anchor.kind == "command"
            spelling = (
                definition.name if is_command else _respell(anchor.reference, Place(source, definition))
            )
            return AnchorStatus((source.path,), f"was renamed to {spelling} in {source.path}", spelling)
    return None


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def _respell(reference: str, place: Place) -> str:
    """The new name, qualified the way the old one was."""
    pieces = SEPARATOR.split(reference)
    if place.source.is_owned(place.definition, parts_of(reference)[:-1]):
        return "".join([*pieces[:-1], place.definition.name])
    return pieces[1].join(place.source.chain(place.definition)[-len(pieces[::2]) :])


def _path(tree: Tree, anchor: Anchor) -> AnchorStatus | None:
    old = anchor.paths[0]
    is_exact = old in exact_paths(tree, anchor.reference)
    if not is_exact and (found := find_paths(tree, tree.listing, anchor.reference)):
        return AnchorStatus(tuple(found))
    if not (new := _most_similar_path(tree, anchor) or last_move(tree, old)):
        return None
    spelling = respell_path(tree, anchor.reference, old, new)
    return AnchorStatus((new,), f"moved to {new}", spelling)


def respell_path(tree: Tree, reference: str, old: str, new: str) -> str:
    """`new`, written as `reference` wrote `old`: from the same folder, or as a module."""
    written = spelled_path(tree, reference)
    if not old.endswith(written):
        start = ".".join(module_of(old)).removesuffix(reference)
        return ".".join(module_of(new)).removeprefix(start)
    start = old.removesuffix(written)
    return new.removeprefix(start) + ("/" if re.search(r"[/\\]$", reference) else "")


def _most_similar_path(tree: Tree, anchor: Anchor) -> str:
    """A namesake needs less similarity than a neighbour or a new file, and a tie decides nothing."""
    old, listing = anchor.paths[0], tree.listing
    namesakes = listing.ending_in(posixpath.basename(old))
    groups = namesakes, listing.beside(old), tree.newest(posixpath.splitext(old)[1])
    scores = []
    for path in dict.fromkeys(path for group in groups for path in group[:_MOST_COMPARED]):
        source = tree.source(path)
        score = similarity(anchor.sketch, source.sketch() if source else listing.sketch(path))
        scores.append((score + 0.25 * (path in namesakes), path))
    twins = coexisting(tree, old, [path for score, path in scores if score > _SIMILAR])
    scores = sorted((pair for pair in scores if pair[0] > _SIMILAR and pair[1] not in twins), reverse=True)
    is_clear = len(scores) == 1 or (scores and scores[0][0] > scores[1][0])
    return scores[0][1] if is_clear else ""
