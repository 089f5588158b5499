"""95% intervals for paired differences. The task is the unit, since its repeats are not independent."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from ...skills.trial_results import Finding, TrialSummary

_Z = 1.959964
_EXACT_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}
_FEWEST_TASKS, _ENOUGH_TASKS = 5, 40


def interval(differences: Sequence[float]) -> tuple[float, float] | None:
    """The interval of the mean by Student's t. None for fewer than two pairs."""
    count = len(differences)
    if count < 2:
        return None
    margin = _t(count - 1) * stdev(differences) / math.sqrt(count)
    return fmean(differences) - margin, fmean(differences) + margin


def pass_rate_interval(differences: Sequence[float]) -> tuple[float, float]:
    """The interval for pass rates. A win and a loss are added, or agreeing tasks would give no width."""
    low, high = interval([*differences, 1, -1]) or (-1, 1)
    return max(-1, low), min(1, high)


def finding(span: tuple[float, float] | None) -> Finding:
    """What the interval of the pass rate shows."""
    low, high = span or (-1, 1)
    return "helps" if low > 0 else "harms" if high < 0 else "not enough evidence"


def saves_work(trial: TrialSummary) -> bool:
    """Whether as many runs passed with clearly fewer steps or tokens, and not clearly more of the other."""
    spans = [cost.interval for cost in (trial.steps, trial.tokens) if cost.interval]
    as_good = trial.tasks >= _FEWEST_TASKS and trial.pass_rate.with_skill >= trial.pass_rate.without_skill > 0
    return as_good and any(high < 0 for _, high in spans) and not any(low > 0 for low, _ in spans)


def caveat(tasks: int) -> str:
    """What a trial of this size is likely to miss. Empty for one that is large enough."""
    if tasks >= _ENOUGH_TASKS:
        return ""
    if tasks < _FEWEST_TASKS:
        return f"It takes at least {_FEWEST_TASKS} tasks to show that a skill helps or harms."
    return (
        f"{tasks} tasks, run once, show a gain from 50% to 80% passed only {power(tasks):.0%} of the time. "
        f"{_ENOUGH_TASKS} tasks show it four times in five."
    )


def power(tasks: int) -> float:
    """The chance of "helps" if independent runs pass 80% of the time with the skill and 50% without."""
    win, loss, tie = 0.8 * 0.5, 0.2 * 0.5, 0.5
    chance, fewest = 0.0, 0
    for losses in range(tasks // 2):
        rest = tasks - losses
        while (
            fewest <= rest
            and pass_rate_interval([1] * fewest + [-1] * losses + [0] * (rest - fewest))[0] <= 0
        ):
            fewest += 1
        enough = sum(math.comb(rest, n) * win**n * tie ** (rest - n) for n in range(fewest, rest + 1))
        chance += math.comb(tasks, losses) * loss**losses * enough
    return chance


def _t(freedom: int) -> float:
    """Past the table, the series in 1/freedom is right to 0.2%."""
    series = _Z + 2.372272 / freedom + 2.822499 / freedom**2 + 2.555850 / freedom**3
    return _EXACT_T.get(freedom, series)
