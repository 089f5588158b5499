"""The code index: finds the files and lines that a request is likely to change, with no model call."""

from .code_index import CodeIndex
from .lookup import Located
from .selection import Excerpt

__all__ = ["CodeIndex", "Excerpt", "Located"]
