"""Finds real credentials in text. The guard, sync, exports and titles all go by what is found here."""

from collections.abc import Iterable

from .context import by_context, seed_phrases
from .formats import by_format
from .passwords import chosen_passwords
from .positions import by_position
from .values import Confidence, Secret, generated_words, merged

__all__ = ["Confidence", "Secret", "find", "mask", "passwords_in"]


def find(text: str) -> list[Secret]:
    """Gives the secrets in a text, in order and never overlapping."""
    words = generated_words(text)
    return merged(
        [
            *by_format(text),
            *by_position(text, bool(words)),
            *chosen_passwords(text),
            *by_context(text, words),
            *seed_phrases(text),
        ]
    )


def passwords_in(texts: Iterable[str]) -> set[str]:
    """Gives the values that are surely passwords, which are as secret where no words around them say so."""
    sure = (
        text[s.start : s.end]
        for text in texts
        for s in chosen_passwords(text)
        if s.confidence == Confidence.CERTAIN
    )
    return {value for value in sure if len(value) >= 8}


def mask(text: str) -> str:
    """Replaces all that `find` finds, for good. `masker.Masker` makes masks that can be taken off again."""
    pieces, done = [], 0
    for secret in find(text):
        pieces += [text[done : secret.start], f"[masked {secret.kind}]"]
        done = secret.end
    return "".join([*pieces, text[done:]])
