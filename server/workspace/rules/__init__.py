"""The rule files that people keep for agents: AGENTS.md, CLAUDE.md, and those of Cursor and Copilot."""
