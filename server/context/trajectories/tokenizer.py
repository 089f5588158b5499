"""Counts the tokens of a run, by estimate or with a model's own tokenizer."""

import math
import os
from pathlib import Path

from ...core.errors import NightdeskError, needs_extra
from ...core.text import encodable, one_line
from ...core.tokens import Count, estimate

# No provider's count corrects the estimate here, and a trainer cuts off what does not fit.
_MARGIN = 1.05
# The usual rule of thumb. It is the higher figure for plain words and for runs of spaces.
_CHARACTERS_A_TOKEN = 4


def load_tokenizer(name: str, root: Path) -> Count:
    """Load `estimate`, a tokenizer.json or its folder, or a name on Hugging Face. Runs no remote code."""
    if name == "estimate":
        return lambda text: math.ceil(max(estimate(text) * _MARGIN, len(text) / _CHARACTERS_A_TOKEN))
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise NightdeskError(f"Choosing a tokenizer {needs_extra('tokenizers')}") from error
    path = root / os.path.expanduser(name)
    try:
        if path.exists() or path.suffix == ".json":
            described = Tokenizer.from_file(str(path / "tokenizer.json" if path.is_dir() else path))
        else:
            described = Tokenizer.from_pretrained(name)
        tokenizer = described.compile()
    except Exception as error:
        raise NightdeskError(f"The tokenizer {name} cannot be loaded: {one_line(str(error), 300)}") from error
    return lambda text: len(
        tokenizer.encode(encodable(text), add_special_tokens=False, padding=None, truncation=None).ids
    )
