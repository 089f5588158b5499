"""Running shell commands: their environment, sandbox, output and end."""

from .runner import Commands, Finished
from .sandbox import NoSandboxError, Sandbox, sandbox_for

__all__ = ["Commands", "Finished", "NoSandboxError", "Sandbox", "sandbox_for"]
