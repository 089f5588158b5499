"""The user's files: reading, editing and undo."""

from .files import Files
from .undo_report import Undone

__all__ = ["Files", "Undone"]
