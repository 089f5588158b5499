"""Imports an SDK's client without the thousands of types that its packages re-export and we never use."""

import sys
from importlib.util import find_spec, module_from_spec
from pkgutil import iter_modules
from typing import Any


def defer(*packages: str) -> None:
    """Put off each package's `__init__` until somebody asks for a name in it. Its modules import as usual."""
    for name in packages:
        if name not in sys.modules:
            _defer(name)


def _defer(name: str) -> None:
    spec = find_spec(name)
    if not (spec and spec.loader and spec.submodule_search_locations):
        return
    package, loader = module_from_spec(spec), spec.loader

    def finish(attribute: str) -> Any:
        # `from . import module` asks for the attribute first, and imports the module only if there is none.
        if attribute in {module.name for module in iter_modules(package.__path__)}:
            raise AttributeError(attribute)
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = finish
    sys.modules[name] = package
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)
