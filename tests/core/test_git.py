import pytest

from server.core.git import GitError, git
from tools.drivers import commands


def test_a_repositorys_filters_and_hooks_do_not_run(workspace):
    (workspace / ".gitattributes").write_text("* filter=a.b\n")
    (workspace / "calc.py").write_bytes(b"changed\r\n")
    (hook := workspace / ".git/hooks/post-index-change").write_text("#!/bin/sh\ntouch ran\n")
    hook.chmod(0o755)
    for key, value in [
        ("filter.a.b.clean", "touch ran"),
        ("filter.a.b.required", "true"),
        ("core.autocrlf", "true"),
    ]:
        commands.git(workspace, "config", key, value)
    git(workspace, "add", "calc.py")
    assert git(workspace, "cat-file", "blob", ":calc.py") == b"changed\r\n"
    assert not (workspace / "ran").exists()


def test_a_remote_is_reached_only_by_a_protocol_that_was_named(workspace, tmp_path):
    with pytest.raises(GitError, match="not allowed"):
        git(tmp_path, "ls-remote", str(workspace))
    assert b"refs/heads/main" in git(tmp_path, "ls-remote", str(workspace), protocols="file")
