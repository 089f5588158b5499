"""Finds real credentials in text. The guard, sync, exports and titles all go by what is found here."""

from .context import by_context, seed_phrases
from .formats import by_format
from .passwords import chosen_passwords
from .positions import by_position
from .values import Confidence, Secret, generated_words, merged

__all__ = ["Confidence", "Secret", "find", "mask"]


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


def mask(text: str) -> str:
    """Replaces all that `find` finds, for good. `masker.Masker` makes masks that can be taken off again."""
    pieces, done = [], 0
    for secret in find(text):
        pieces += [text[done : secret.start], f"[masked {secret.kind}]"]
        done = secret.end
    return "".join([*pieces, text[done:]])
