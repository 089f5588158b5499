"""The LSP edge. The only place, with lsp.py, that knows the protocol."""
