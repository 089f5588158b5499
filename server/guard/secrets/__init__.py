"""Real credentials in text."""

from collections.abc import Iterable

from .formats import by_format
from .positions import by_position
from .values import Secret, generated_words

__all__ = ["Secret", "find", "mask"]


def mask(text: str) -> str:
    """Leaves what only the words around it give away: that may be an id which somebody searches for."""
    pieces, done = [], 0
    for secret in _merged([*by_format(text), *by_position(text, bool(generated_words(text)))]):
        pieces += [text[done : secret.start], f"[masked {secret.kind}]"]
        done = secret.end
    return "".join([*pieces, text[done:]]) if pieces else text


def find(text: str) -> list[Secret]:
    """What `mask` hides, and values that the text calls credentials. In order, and never overlapping."""
    from .context import by_context, seed_phrases

    words = generated_words(text)
    return _merged(
        [*by_format(text), *by_position(text, bool(words)), *by_context(text, words), *seed_phrases(text)]
    )


def _merged(secrets: Iterable[Secret]) -> list[Secret]:
    found: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            last = found[-1]
            found[-1] = last._replace(end=max(last.end, secret.end), certain=last.certain or secret.certain)
        else:
            found.append(secret)
    return found
