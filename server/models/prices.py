"""What a model costs: by the user's figures, the table that genai-prices ships, or a cautious default."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..core.messages import Usage
from ..core.settings import Price
from .choice import Choice

DEFAULT_PRICE = Price(input=5, output=25, cache_read=0.5, cache_write=6.25)
_HOSTED_ONLY = re.compile(r"(?:^|[/.])((?:claude-|gpt-\d|o\d(?:-|$)|gemini-|grok-).*)|^arn:")
_TABLE_NAMES = {"bedrock": "aws", "vertex": "google", "azure": "azure"}

# A typical session, for `Tariff.compact_at`. These are assumptions, not measurements.
_STEP_TOKENS = 2_000
_VIEW_TOKENS = 40_000
_SUMMARY_TOKENS = 4_000
_STEPS_PER_CACHE_MISS = 100
_EARLIEST_COMPACTION = 100_000
"""A summary loses detail, which has no price here."""


class Bill(NamedTuple):
    """One attempt at a request."""

    usage: Usage
    hourly_writes: int = 0
    """Those of the cache writes that last an hour."""
    cost: float | None = None
    """The server's own figure."""


class Tariff(NamedTuple):
    cost: Callable[[Bill], float]
    window: int | None = None
    estimated: bool = False

    def compact_at(self) -> int | None:
        """The size at which a session's cost per step is least.

        Each step pays for the tokens that it carries. Each compaction pays for a summary, for caching the
        new view, and for reading as much again. The sum is least where the two are equal.
        """

        def cost(**tokens: int) -> float:
            return self.cost(Bill(Usage(**tokens)))

        writing = cost(cache_write_tokens=_VIEW_TOKENS)
        carrying = (cost(cache_read_tokens=_VIEW_TOKENS) + writing / _STEPS_PER_CACHE_MISS) / _VIEW_TOKENS
        if not carrying:
            return None
        compacting = 2 * writing + cost(output_tokens=_SUMMARY_TOKENS)
        best = _VIEW_TOKENS + math.sqrt(2 * _STEP_TOKENS * compacting / carrying)
        return max(_EARLIEST_COMPACTION, int(round(best, -3)))


def is_hosted(choice: Choice) -> bool:
    """A local model is free, but a local address can also be a gateway to one that is not."""
    return choice.cloud or not choice.local or bool(_HOSTED_ONLY.search(choice.model))


def look_up(choice: Choice) -> Tariff:
    """Blocks while the table loads. It is never updated over the network."""
    listed = _listed(choice)
    if choice.price:
        return Tariff(partial(_cost_at, choice.price), listed and listed.window)
    return listed or Tariff(partial(_cost_at, DEFAULT_PRICE), estimated=True)


def estimate_notice(model: str) -> str:
    return (
        f"{model} has no listed price, so its cost is an estimate, at ${DEFAULT_PRICE.input:g} for a million "
        f"tokens of input and ${DEFAULT_PRICE.output:g} for output. Give the real price in config.toml, as "
        f'`input` and `output` under [prices."{model}"].'
    )


def _cost_at(price: Price, bill: Bill) -> float:
    usage = bill.usage
    read, write = (price.input if rate is None else rate for rate in (price.cache_read, price.cache_write))
    cached = usage.cache_read_tokens * read + (usage.cache_write_tokens - bill.hourly_writes) * write
    uncached = (usage.input_tokens + 2 * bill.hourly_writes) * price.input
    return (cached + uncached + usage.output_tokens * price.output) / 1e6


def _listed(choice: Choice) -> Tariff | None:
    import genai_prices

    find = partial(genai_prices.calc_price, genai_prices.Usage(input_tokens=0))
    found = None
    with suppress(LookupError):
        if choice.cloud:
            found = find(choice.model, provider_id=_TABLE_NAMES[choice.provider])
        else:
            found = find(choice.model, provider_api_url=choice.base_url)
    # At an unknown host, the price of an open model says nothing; that of a hosted one still holds.
    if not found and (hosted := _HOSTED_ONLY.search(choice.model)) and hosted[1]:
        with suppress(LookupError):
            found = find(hosted[1])
    if not found:
        return None

    def cost(bill: Bill) -> float:
        counts = genai_prices.Usage(
            input_tokens=bill.usage.tokens - bill.usage.output_tokens,
            cache_read_tokens=bill.usage.cache_read_tokens,
            cache_write_tokens=bill.usage.cache_write_tokens,
            cache_write_1h_tokens=min(bill.hourly_writes, bill.usage.cache_write_tokens),
            output_tokens=bill.usage.output_tokens,
        )
        return float(found.model.calc_price(counts, found.provider).total_price)

    return Tariff(cost, found.model.context_window)
