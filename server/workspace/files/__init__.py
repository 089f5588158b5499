"""The user's files: reading, editing, undo and feedback."""

from ...review.feedback.log import Feedback
from .files import Files
from .undo import Undone

__all__ = ["Feedback", "Files", "Undone"]
