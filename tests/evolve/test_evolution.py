import asyncio
from collections import Counter
from copy import deepcopy
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import evolver as benchmark
from server.core.errors import NightdeskError
from server.core.ports import Writer
from server.evolve import (
    Brief,
    Cases,
    Mutation,
    Options,
    Organism,
    Problem,
    Score,
    evolve,
    model_mutator,
    render,
)
from server.evolve.population import Population

CASES = Cases(["a", "b", "c", "d"], ["hidden-a", "hidden-b"], ["final-a", "final-z"])


def letters(children, log=None, briefs=None):
    """A text passes a case if it holds the case's last letter. The mutator plays `children` in order."""
    children = iter(children)

    async def evaluate(text, cases):
        if log is not None:
            log.append((text, list(cases)))
        return [Score(case[-1] in text, f"fails {case}") for case in cases]

    async def mutate(brief):
        if briefs is not None:
            briefs.append(brief)
        child = next(children)
        return Mutation(child, f"made {child}")

    return Problem("-", CASES, evaluate, mutate)


async def test_unseen_cases_never_reach_the_mutator_and_final_ones_only_score_the_winner_and_seed():
    log, briefs = [], []
    result = await evolve(letters(["a", "c", "abc", "abcd"], log, briefs), Options(concurrency=1))
    assert (result.best.text, result.ending, result.seed_final, result.best_final) == (
        "abcd",
        "perfect",
        0,
        0.5,
    )
    assert "hidden" not in repr(briefs) and "final" not in repr(briefs)
    assert (
        [text for text, cases in log if "final-a" in cases] == ["abcd", "-"] == [text for text, _ in log[-2:]]
    )
    assert briefs[1].tried[0].endswith("made a (score 0.00 to 0.25)")


async def test_useless_repeated_and_empty_children_are_not_evaluated_in_full():
    log, briefs = [], []
    result = await evolve(letters(["x", "x\n", "-", ""], log, briefs), Options(children=4, concurrency=1))
    assert [o.fate for o in result.population.organisms[1:]] == [
        "screened",
        "duplicate",
        "duplicate",
        "empty",
    ]
    assert [(text, sorted(cases)) for text, cases in log if text != "-"] == [("x", CASES.train)]
    assert "made x (fixed none of the failures shown; fails " in briefs[1].tried[0]
    assert result.conclusion == "No variant beat the seed."


def draws(scores, fates=()):
    """How often each organism is drawn in 300 tries, when the first has children with these fates."""
    population = Population()
    for number, score in enumerate(scores):
        population.add(Organism(number, None, "", "", "evaluated", [Score(score)]))
    for number, fate in enumerate(fates, len(scores)):
        population.add(Organism(number, 0, "", "", fate))
    return Counter(deepcopy(population).draw_parent(Random(seed)).id for seed in range(300))


def test_parents_are_drawn_by_rank_and_discounted_by_children_and_more_by_duplicates():
    scores = (0.9, 0.5, 0.1)
    first = draws(scores)
    assert first == draws((0.503, 0.502, 0.501))
    assert first[0] > 240 and first[1] > first[2] > 0
    assert 130 < draws(scores, ["screened"] * 4)[0] < 200
    assert draws(scores, ["duplicate"] * 4)[0] < 40


async def test_a_mutator_that_only_repeats_itself_runs_to_the_limit():
    result = await evolve(letters(["-"] * 1_200), Options(children=1_200))
    assert (result.ending, result.best.text) == ("children", "-")


async def test_a_screened_child_gets_another_chance_and_no_case_is_scored_twice():
    fates = set()
    for seed in range(10):
        log = []
        options = Options(children=30, concurrency=1, failures_shown=1, random_seed=seed)
        result = await evolve(letters(["d"] * 30, log), options)
        fates.add(result.population.organisms[1].fate)
        assert result.best.text == "d"
        assert set(Counter(case for text, cases in log if text == "d" for case in cases).values()) == {1}
    assert "screened" in fates


async def test_children_are_made_concurrently():
    barrier = asyncio.Barrier(3)

    async def mutate(brief):
        return Mutation(f"x{await barrier.wait()}")

    problem = Problem("-", CASES, letters([]).evaluate, mutate)
    assert len((await evolve(problem, Options(children=3, concurrency=3))).population.organisms) == 4


async def test_a_stopped_run_resumes_past_a_torn_line_and_repeats_nothing(tmp_path):
    journal, log = tmp_path / "run.jsonl", []
    await evolve(letters(["a", "ab"]), Options(children=2, concurrency=1, journal=journal))
    journal.write_bytes(journal.read_bytes() + b'{"version":1,"organ')
    options = Options(children=4, concurrency=1, journal=journal)
    result = await evolve(letters(["ab", "abcd"], log), options)
    assert [o.fate for o in result.population.organisms[3:]] == ["duplicate", "evaluated"]
    assert {text for text, _ in log} == {"abcd"}
    assert (await evolve(letters([]), options)).best_final == 0.5


async def test_a_newer_journal_is_refused_untouched(tmp_path):
    (journal := tmp_path / "run.jsonl").write_text('{"version":2,"organism":7}\n{"to')
    with pytest.raises(NightdeskError, match="newer Nightdesk"):
        await evolve(letters([]), Options(journal=journal))
    assert journal.read_text().endswith('{"to')


@pytest.mark.parametrize("scores", [[], [Score(2)], [Score(float("nan"))]])
async def test_an_evaluator_that_breaks_its_contract_is_named(scores):
    async def evaluate(text, cases):
        return scores

    with pytest.raises(NightdeskError, match="one score from 0 to 1"):
        await evolve(Problem("-", Cases(["a"]), evaluate, None))


def test_it_beats_hill_climbing_on_a_deceptive_problem():
    wins, _, losses = benchmark.race(benchmark.trap, children=200)["wins_ties_losses_against_greedy"]
    assert wins >= 24 and losses <= 2


def test_it_matches_hill_climbing_with_restarts_on_a_random_landscape():
    found = benchmark.race(benchmark.rugged, children=600)
    assert found["evolver"] >= found["greedy_with_restarts"]


def test_memorising_is_flagged_and_learning_is_not():
    found = benchmark.overfit_detection(range(10))
    assert found["planted_and_flagged"] == 10 and found["honest_but_flagged"] <= 1


async def test_the_report_shows_markup_as_text():
    attack = "</pre><script>alert(1)</script>$best"
    page = render(await evolve(letters([f"abcd{attack}"]), Options(concurrency=1)), attack, attack)
    assert "<script" not in page and "&lt;script&gt;alert(1)&lt;/script&gt;$best" in page


def mutated(reply, parent="old"):
    async def write(system, prompt):
        return reply(prompt) if callable(reply) else reply

    return asyncio.run(model_mutator(Writer(write, 8000), "goal")(Brief(parent, [], [], Random())))


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("Why.\r\n```regex\r\n\\d+\r\n```", "\\d+"),
        ("Why.\n```\nold\n```\nbecomes\n```\nnew\n```", "new"),
        ("Why.\n```markdown\nRun:\n```sh\nmake\n```\nDone.\n```", "Run:\n```sh\nmake\n```\nDone."),
        ("Why.\n```\nold\n```\n```\ncut off", ""),
        ("No block at all.", ""),
    ],
)
def test_the_variant_is_the_last_whole_block(reply, text):
    assert mutated(reply).text == text


@given(st.text("`a \n", min_size=1))
def test_a_text_survives_being_quoted_back(parent):
    def quote_back(prompt):
        return prompt.partition("# Current version\n")[2].rpartition("\n\nIt passes")[0]

    assert mutated(quote_back, parent).text == ("" if parent == "\n" else parent)
