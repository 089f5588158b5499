"""Language models behind one port. Importing this package imports no SDK."""

from .choice import Choice, LocalServer, choose
from .pool import Models

__all__ = ["Choice", "LocalServer", "Models", "choose"]
