"""Replaces a long conversation with a shorter view of it. Knows no provider: it is handed a writer."""

from .default import DefaultEngine
from .engine import Compaction, ContextEngine, load_engine

__all__ = ["Compaction", "ContextEngine", "DefaultEngine", "load_engine"]
