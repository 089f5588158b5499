"""Imports an SDK's client without the thousands of types that its packages re-export and we never use."""

import sys
from importlib.util import find_spec, module_from_spec
from pkgutil import iter_modules
from typing import Any


def defer(name: str, *functions: str) -> None:
    """Put off running a module until somebody asks for a name in it. A package's modules import as usual.

    Its `functions` can be imported meanwhile, and run the module when they are first called.
    """
    if name in sys.modules or not ((spec := find_spec(name)) and (loader := spec.loader)):
        return
    module = module_from_spec(spec)

    def finish(attribute: str) -> Any:
        # `from . import module` asks for the attribute first, and imports the module only if there is none.
        inner = {each.name for each in iter_modules(spec.submodule_search_locations or [])}
        if attribute in inner or attribute == "__path__":
            raise AttributeError(attribute)
        if vars(module).pop("__getattr__", None):
            loader.exec_module(module)
        return getattr(module, attribute)

    def stand_in(function: str) -> Any:
        return lambda *arguments, **options: finish(function)(*arguments, **options)

    vars(module).update({function: stand_in(function) for function in functions}, __getattr__=finish)
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
