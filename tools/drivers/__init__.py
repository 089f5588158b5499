"""Drives the product from outside: its command line, an LSP client and the real editors."""
