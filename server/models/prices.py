"""Prices and windows from the table that genai-prices ships. It is never updated over the network."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..core.messages import Usage
from .choice import Choice

_HOSTED_ONLY = re.compile(r"(^|/)(claude-|gpt-\d|o\d(-|$)|gemini-|grok-)")


class ModelPrice(NamedTuple):
    window: int | None
    cost: Callable[[Usage], float]


def may_be_listed(choice: Choice) -> bool:
    """A local model is free, but a local address can also be a gateway to one that is not."""
    return not choice.local or bool(_HOSTED_ONLY.search(choice.model))


def look_up(choice: Choice) -> ModelPrice | None:
    """Blocks while the table loads."""
    import genai_prices

    nothing = genai_prices.Usage(input_tokens=0)
    try:
        found = genai_prices.calc_price(nothing, choice.model, provider_api_url=choice.base_url)
    except LookupError:
        # At an unknown host, the price of an open model says nothing; that of a hosted one still holds.
        if not _HOSTED_ONLY.search(choice.model):
            return None
        try:
            found = genai_prices.calc_price(nothing, choice.model.rpartition("/")[2])
        except LookupError:
            return None

    def cost(usage: Usage) -> float:
        counts = genai_prices.Usage(
            input_tokens=usage.tokens - usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
        )
        return float(found.model.calc_price(counts, found.provider).total_price)

    return ModelPrice(found.model.context_window, cost)
