"""95% intervals for paired differences. The task is the unit, since its repeats are not independent."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from ...skills.verdicts import Finding

_Z = 1.959964
_EXACT_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


def interval(differences: Sequence[float]) -> tuple[float, float] | None:
    """Student's t; None for fewer than two pairs."""
    count = len(differences)
    if count < 2:
        return None
    margin = _t(count - 1) * stdev(differences) / math.sqrt(count)
    return fmean(differences) - margin, fmean(differences) + margin


def pass_rate_interval(differences: Sequence[float]) -> tuple[float, float]:
    """With one win and one loss added, or two tasks that agree would give an interval of no width."""
    low, high = interval([*differences, 1, -1]) or (-1, 1)
    return max(-1, low), min(1, high)


def finding(span: tuple[float, float] | None) -> Finding:
    low, high = span or (-1, 1)
    return "helps" if low > 0 else "harms" if high < 0 else "not enough evidence"


def _t(freedom: int) -> float:
    """Past the table, the series in 1/freedom is right to 0.2%."""
    series = _Z + 2.372272 / freedom + 2.822499 / freedom**2 + 2.555850 / freedom**3
    return _EXACT_T.get(freedom, series)
