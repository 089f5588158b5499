"""Nightdesk: a coding agent that is a language server, and learns its workspace."""

VERSION = "0.2.0"
