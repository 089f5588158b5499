"""Which private folder and which store a project gets."""

import json
import os
import shutil

import pytest

from server.core.errors import NightdeskError
from server.core.places import Places
from tools.drivers.commands import git


def project(folder, in_git=True, remote=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "main.py").write_text("")
    # Two projects that a test makes would otherwise fall within one tick of the file system's clock.
    for path in (folder / "main.py", folder):
        os.utime(path, ns=(0, int.from_bytes(os.urandom(7))))
    if in_git:
        git(folder, "init", "-q")
        git(folder, "commit", "-q", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def used(folder):
    return Places(folder).create_private()


def as_the_first_version_wrote_it(private):
    record = json.loads((private / "workspace.json").read_text())
    kept = {key: record[key] for key in ("root", "inode", "landmarks", "version")}
    (private / "workspace.json").write_text(json.dumps(kept))


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize("earlier", [True, False])
@pytest.mark.parametrize("new_one_first", [True, False])
def test_a_private_folder_follows_its_project_and_not_its_path(tmp_path, in_git, earlier, new_one_first):
    private = used(project(tmp_path / "proj", in_git))
    if earlier:
        as_the_first_version_wrote_it(private)
    (tmp_path / "proj").rename(tmp_path / "old")
    project(tmp_path / "proj", in_git)
    found = {name: used(tmp_path / name) for name in ("proj", "old")[:: 1 if new_one_first else -1]}
    assert found["old"] == private != found["proj"]
    assert found == {name: used(tmp_path / name) for name in found}


@pytest.mark.parametrize(
    "remote, same", [("https://example.com/a.git", True), ("https://example.com/b", False)]
)
def test_only_a_clone_of_the_same_repository_takes_over_from_a_deleted_one(tmp_path, remote, same):
    private = used(project(tmp_path / "proj", remote="https://example.com/a.git"))
    shutil.rmtree(tmp_path / "proj")
    assert (used(project(tmp_path / "proj", remote=remote)) == private) == same


def test_a_copy_is_another_project_until_the_original_is_gone(tmp_path):
    private = used(project(tmp_path / "proj"))
    shutil.copytree(tmp_path / "proj", tmp_path / "disk/copy")
    assert Places(tmp_path / "disk/copy").private != private
    shutil.rmtree(tmp_path / "proj")
    project(tmp_path / "proj")
    assert used(tmp_path / "disk/copy") == private


def test_a_project_stays_itself_when_every_file_changes(tmp_path):
    private = used(folder := project(tmp_path / "proj", in_git=False))
    (folder / "main.py").unlink()
    assert used(project(folder)) == private


def test_a_running_server_does_not_hand_its_data_to_the_next_project(tmp_path):
    (places := Places(project(tmp_path / "proj"))).create_private()
    (tmp_path / "proj").rename(tmp_path / "old")
    project(tmp_path / "proj")
    with pytest.raises(NightdeskError, match="another project"):
        places.create_private()


@pytest.mark.parametrize("bare", ["shop/.bare", "shop.git"])
def test_the_worktrees_of_a_bare_repository_share_a_store_outside_them_all(tmp_path, bare):
    git(tmp_path, "clone", "-q", "--bare", project(tmp_path / "source"), bare)
    if bare == "shop/.bare":
        (tmp_path / "shop/.git").write_text("gitdir: ./.bare\n")
    for name in ("one", "two"):
        git(tmp_path / bare, "worktree", "add", "-q", tmp_path / name, "-b", name)
    one, two = Places(tmp_path / "one"), Places(tmp_path / "two")
    assert (one.store, one.create_private()) == (two.store, two.create_private())
    assert not any(one.store.is_relative_to(tmp_path / name) for name in ("one", "two", bare))
