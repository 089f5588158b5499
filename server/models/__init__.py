"""Language models behind one port. Importing this package imports no SDK."""

from .choice import Choice, choose
from .pool import Models

__all__ = ["Choice", "Models", "choose"]
