"""Clocks and summaries."""

from statistics import median
from time import perf_counter


def milliseconds(work, *arguments, **options):
    start = perf_counter()
    work(*arguments, **options)
    return (perf_counter() - start) * 1000


def p95(times):
    return sorted(times)[int(len(times) * 0.95)]


def medians(samples):
    """From nested dictionaries of lists."""
    if isinstance(samples, dict):
        return {name: medians(inner) for name, inner in samples.items()}
    return median(samples)
