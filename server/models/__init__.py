"""Language models behind one port. Importing this package imports no SDK."""

from .choice import Choice, LocalServer, choose
from .pool import Models, model_names

__all__ = ["Choice", "LocalServer", "Models", "choose", "model_names"]
