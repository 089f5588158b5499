"""The evolver and the trial statistics on problems whose truth is known. No model is involved."""

import asyncio
import time
from random import Random
from statistics import fmean

from server.evolve import Cases, Mutation, Options, Problem, Score, evolve, split
from server.evolve.trials.paired import finding, pass_rate_interval

SEEDS = range(30)
MANY_SEEDS = range(200)
"""The search was tuned on the seeds from 1,000 to 1,099, which no figure here uses."""


def measure() -> dict:
    return {
        "trap": race(trap, children=600),
        "rugged": race(rugged, children=600),
        "rugged_many_seeds": race(rugged, children=600, seeds=MANY_SEEDS),
        "rugged_short_run": race(rugged, children=60, seeds=MANY_SEEDS),
        "overfit": overfit_detection(),
        "trial_verdict_rates": verdict_rates(),
        "cpu_ms_per_child": {children: overhead(children) for children in (100, 2_000)},
    }


def trap(seed, blocks=4, size=3):
    """A trap: each bit set in a block lowers its score, until all are set."""

    def score(bits, case):
        # Two cases per block, whose mean is the trap. A screen can pass a child only if some case improves.
        block, rising = divmod(case, 2)
        ones = bits[block * size : (block + 1) * size].count("1")
        return 1.0 if ones == size else ones / size / 2 if rising else 1 - ones / (size - 1)

    return blocks * size, range(2 * blocks), score


def rugged(seed, length=16, neighbours=4):
    """Kauffman's NK landscape, a case for each site. It has many local optima, and none is designed."""
    random = Random(seed)
    tables = [[random.random() for _ in range(2 ** (neighbours + 1))] for _ in range(length)]
    return (
        length,
        range(length),
        lambda bits, site: tables[site][int((bits * 2)[site : site + neighbours + 1], 2)],
    )


def flip(bits, random):
    site = random.randrange(len(bits))
    return bits[:site] + "10"[int(bits[site])] + bits[site + 1 :]


def race(landscape, children, seeds=SEEDS):
    """The climbers get the same start, mutation and count of case evaluations, screening included."""
    rows = [asyncio.run(_race_once(landscape, children, seed)) for seed in seeds]
    summary = {name: round(fmean(row[name] for row in rows), 3) for name in rows[0]}
    for rival in ("greedy", "greedy_with_restarts"):
        margins = [round(row["evolver"] - row[rival], 9) for row in rows]
        summary[f"wins_ties_losses_against_{rival}"] = [
            sum(margin > 0 for margin in margins),
            margins.count(0),
            sum(margin < 0 for margin in margins),
        ]
    return summary


async def _race_once(landscape, children, seed):
    length, cases, score = landscape(seed)
    random = Random(f"start {seed}")
    start, used = "".join(random.choices("01", k=length)), 0

    async def evaluate(bits, batch):
        nonlocal used
        used += len(batch)
        return [Score(score(bits, case)) for case in batch]

    async def mutate(brief):
        return Mutation(flip(brief.parent, brief.random))

    def fitness(bits):
        return fmean(score(bits, case) for case in cases)

    options = Options(children=children, concurrency=1, random_seed=seed)
    result = await evolve(Problem(start, Cases(cases), evaluate, mutate), options)
    full = -(-used // len(cases))
    return {
        "evolver": result.best.train,
        "greedy": climb(start, fitness, full, random, restart=False),
        "greedy_with_restarts": climb(start, fitness, full, random, restart=True),
        "full_evaluations": full,
    }


def climb(bits, fitness, evaluations, random, restart):
    """Like the evolver, it does not pay for a text twice. It is stuck once every neighbour is known."""
    known, repeats = {bits: fitness(bits)}, 0
    while len(known) < evaluations:
        stuck = repeats > 10 * len(bits)
        if stuck and not restart:
            break
        child = "".join(random.choices("01", k=len(bits))) if stuck else flip(bits, random)
        repeats = repeats + 1 if child in known and not stuck else 0
        known[child] = fitness(child)
        if stuck or known[child] >= known[bits]:
            bits = child
    return max(known.values())


def overfit_detection(seeds=SEEDS):
    """How often the winner is flagged, with a mutator that memorises cases and one that learns rules."""
    return {
        name: sum(asyncio.run(_winner_overfits(seed, memorise)) for seed in seeds)
        for name, memorise in (("planted_and_flagged", True), ("honest_but_flagged", False))
    } | {"runs": len(seeds)}


async def _winner_overfits(seed, memorise):
    async def evaluate(text, cases):
        return [Score(f"case{n}" in text.split() or f"rule{n % 8}" in text.split(), str(n)) for n in cases]

    async def mutate(brief):
        numbers = [int(failure.feedback) for failure in brief.failures]
        words = [f"case{n}" for n in numbers] if memorise else [f"rule{n % 8}" for n in numbers[:1]]
        return Mutation(" ".join([brief.parent, *words]))

    problem = Problem("rule0 rule1", split(range(60), seed), evaluate, mutate)
    result = await evolve(problem, Options(random_seed=seed))
    return result.best in result.overfit


def verdict_rates(trials=2_000):
    """The share of simulated trials that give any verdict, where half of the runs pass without the skill."""
    random = Random(0)

    def decided(tasks, with_skill):
        pairs = [(random.random() < with_skill) - (random.random() < 0.5) for _ in range(tasks)]
        return finding(pass_rate_interval(pairs)) != "not enough evidence"

    return {
        f"{tasks} tasks, {with_skill:.0%} with the skill": fmean(
            decided(tasks, with_skill) for _ in range(trials)
        )
        for tasks in (12, 40)
        for with_skill in (0.5, 0.8)
    }


def overhead(children):
    async def evaluate(text, cases):
        return [Score(Random(text).random())] * len(cases)

    async def mutate(brief):
        return Mutation(str(brief.random.random()), "a change")

    began = time.process_time()
    asyncio.run(evolve(Problem("seed", split(range(40)), evaluate, mutate), Options(children=children)))
    return round((time.process_time() - began) * 1000 / children, 2)
