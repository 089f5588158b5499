"""Evolves a list of stop words through the Python API. The mutator is plain code, so no model is needed."""

import asyncio
import itertools

from nightdesk.evolve import Brief, Mutation, Options, Problem, Score, evolve, per_case, split

FILLERS = ["the", "a", "our", "that", "some"]
TOPICS = ["parser", "cache", "index", "server", "schema", "queue"]
Case = tuple[str, str]


async def score(stop_words: str, case: Case) -> Score:
    query, expected = case
    kept = " ".join(word for word in query.split() if word not in stop_words.split())
    return Score(kept == expected, feedback=query)


async def mutate(brief: Brief) -> Mutation:
    if not brief.failures:
        return Mutation("")
    word = brief.random.choice(brief.failures[0].feedback.split())
    return Mutation(f"{brief.parent} {word}", summary=f"add {word}")


cases = [(f"{filler} {topic}", topic) for filler, topic in itertools.product(FILLERS, TOPICS)]
problem = Problem("the", split(cases), per_case(score), mutate)
result = asyncio.run(evolve(problem, Options(children=100)))
print(result.best.text)
print(result.conclusion)
