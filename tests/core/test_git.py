import pytest

from server.core.git import GitError, ObjectReader, git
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


def test_objects_are_read_from_the_given_repository_and_a_missing_one_is_named(workspace, monkeypatch):
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(workspace / "elsewhere"))
    data = (workspace / "calc.py").read_bytes()
    with ObjectReader(workspace, {}) as objects:
        with pytest.raises(GitError, match="1" * 40):
            objects.read("1" * 40)
        for _ in range(2):
            assert (objects.size("HEAD:calc.py"), objects.read("HEAD:calc.py")) == (len(data), data)
