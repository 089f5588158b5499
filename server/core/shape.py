"""The base of the public data types."""

import msgspec


class Shape(msgspec.Struct, rename="camel", kw_only=True):
    """Base of all that crosses the public interface, as LSP parameters or `--json` output."""
