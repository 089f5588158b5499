"""A skill as an organism, with the agent's runs as its evaluator."""

import hashlib
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ...core.errors import NightdeskError
from ...core.ports import Writer
from ...core.text import counted
from ...skills.format import SKILL_FILE, Skill, parse, patch
from ...skills.library import Library
from ...skills.store import Committed, Draft, Provenance
from ...skills.trial_results import fingerprint
from ..cases import split
from ..mutator import model_mutator
from ..problem import Problem, Score, per_case
from ..result import Result
from .attempt import Agent
from .bench import Ready


def skill_problem(
    skill: Skill, library: Library, tasks: Sequence[Ready], agent: Agent, writer: Writer, concurrency: int
) -> Problem[Ready]:
    async def score(body: str, task: Ready) -> Score:
        if objection := library.screen.objection(SKILL_FILE, body.encode()):
            return Score(0, f"The skill was refused: {objection}")
        attempt = await agent.attempt(task, replace(skill, body=body))
        return Score(attempt.judgement.passed, attempt.story)

    purpose = (
        f"The text is the body of the skill {skill.name}, without front matter: {skill.description}\n"
        "A coding agent reads it before each task in this workspace. It is good if the agent then gets the "
        "task right. Teach the workspace's methods and traps, briefly, and never the answer to one task."
    )
    return Problem(skill.body, split(tasks), per_case(score, concurrency), model_mutator(writer, purpose))


def caveat(tasks: int) -> str:
    final = len(split(range(tasks)).final)
    return f"A winner is committed if it does better on {counted(final, 'held-out task')}, which can be luck."


def identity(skill: Skill, tasks: Sequence[Ready], agent: Agent) -> str:
    facts = [
        fingerprint(skill),
        [(ready.task, ready.tree) for ready in tasks],
        agent.model.name,
        agent.max_steps,
    ]
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:10]


def adopt(library: Library, skill: Skill, result: Result, model: str) -> Committed | None:
    """Commit the winner, but only if it also beat the skill on tasks that played no part in choosing it."""
    if result.best_final is None or result.seed_final is None or result.best_final <= result.seed_final:
        return None
    store, folder = library.locate(skill.name)
    path = f"skills/{folder}/{skill.path.name}"
    after, before = (round(share * result.final_cases) for share in (result.best_final, result.seed_final))
    gain = f"pass {after} of {counted(result.final_cases, 'held-out task')}, up from {before}"

    def edit(draft: Draft) -> None:
        text = draft.text(path)
        if not text or parse(text).body != skill.body:
            raise NightdeskError(f"{skill.name} was changed during the run, so the winner is not committed.")
        draft.subject = f"skill({skill.name}): {gain}"
        if skill.pinned:
            draft.propose_because("the skill is pinned")
        body = result.best.text.strip()
        draft.write(path, patch(text, skill.body, body) if skill.body else f"{text.rstrip()}\n\n{body}\n")

    changes = "; ".join(organism.summary for organism in result.population.lineage(result.best)[1:])
    return store.change(Provenance("evolve", changes, model=model), edit)
