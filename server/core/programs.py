"""Finds the programs that are installed on this machine."""

import os


def find_program(name: str, *, windows: bool = os.name == "nt") -> str:
    """The absolute path of a program on PATH, or an empty string.

    On Windows `shutil.which` looks in the current folder first, and takes a `git.js` there for git.
    """
    file = f"{name}.exe" if windows else name
    paths = (os.path.join(folder, file) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), "")
