"""Improves a text by variation and selection, and tries skills on tasks. See docs/evolver.md."""

from ..core.ports import Writer
from .cases import read_cases, split
from .evolution import Evolution, Options, evolve
from .mutator import model_mutator
from .population import Organism
from .problem import Brief, Cases, Evaluator, Mutation, Mutator, Problem, Score, per_case
from .report import render
from .result import Result

__all__ = [
    "Brief",
    "Cases",
    "Evaluator",
    "Evolution",
    "Mutation",
    "Mutator",
    "Options",
    "Organism",
    "Problem",
    "Result",
    "Score",
    "Writer",
    "evolve",
    "model_mutator",
    "per_case",
    "read_cases",
    "render",
    "split",
]
