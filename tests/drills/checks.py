"""What must hold after any fault."""

import os
import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from pygls.exceptions import JsonRpcException, JsonRpcInternalError

from tools.drivers.commands import git


def contents(folder):
    """Every file's bytes, and every link's target."""
    return {
        str(path.relative_to(folder)): os.readlink(path) if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def private(home):
    (folder,) = (home / "workspaces").iterdir()
    return folder


def assert_store_is_whole(store):
    git(store, "fsck", "--no-dangling", "--strict")
    assert git(store, "--no-optional-locks", "status", "--porcelain") == ""


def assert_databases_are_whole(home):
    databases = list(private(home).glob("*.db"))
    assert databases and not list(private(home).glob("*.damaged-*"))
    for path in databases:
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path


def processes_with(variable):
    """The command lines of the live processes that inherited `NAME=value`."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if variable.encode() in (folder / "environ").read_bytes().split(b"\0"):
                found.append((folder / "cmdline").read_bytes())
    return found


def assert_is_a_sentence(message):
    """Something foreseen, and no exception that happened to be caught."""
    assert message.strip() and not re.search(r"unexpectedly|Traceback|\w+(Error|Exception)\b", message), (
        message
    )


async def refusal(editor, name, /, **arguments):
    """Why a command failed, which must be a sentence, or nothing if it worked."""
    try:
        result = await editor.command(name, **arguments)
    except JsonRpcException as error:
        assert error.code != JsonRpcInternalError.CODE, (name, arguments, error.message, error.data)
        message = error.message
    else:
        if name != "ask" or result["stop"] == "done":
            return ""
        message = result["text"]
    assert_is_a_sentence(message)
    return message
