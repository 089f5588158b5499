import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest

from server.app.app import App
from server.core.errors import NightdeskError
from server.core.ports import Decision, Frontend
from server.core.settings import Settings
from server.operations import hub
from server.skills.exchange.transport import shown
from server.skills.hub.source import Source, parse
from server.skills.library import Library
from tests.support.learning import ATTACK, own_skills, write_skill
from tools.drivers.commands import git, nightdesk
from tools.drivers.lsp_client import editor_on

STEPS = "Open the file.\nRead each page.\nFill the form.\nSave a copy.\n"


class Agreeing(Frontend):
    meanwhile = staticmethod(lambda: None)

    async def approve(self, request):
        self.meanwhile()
        return Decision(decision="once")


@pytest.fixture
def source(tmp_path):
    root = tmp_path / "hosted" / "acme" / "skills"
    write_skill(root / "skills", "pdf", STEPS, "Fill in PDF forms.")
    write_skill(root / "skills", "sheets", description="Edit spreadsheets, also those made from a PDF.")
    git(root, "init", "-q", "-b", "main")
    publish(root)
    return root


@pytest.fixture
def github(source):
    rule = f'[url "{source.parents[1].as_uri()}/"]\ninsteadOf = https://github.com/\n'
    (Path.home() / ".gitconfig").write_text(rule + "insteadOf = https://me:s3cr3tvalue@github.com/\n")


@pytest.fixture
def app(places):
    return App(places, Settings(), Agreeing())


def publish(root):
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Publish")
    return git(root, "rev-parse", "HEAD").strip()


def edit(file, old, new):
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def install(app, source, *skills, **options):
    return asyncio.run(
        hub.install(app, hub.HubInstallParams(source=str(source), skills=list(skills), **options))
    )


def update(app):
    return asyncio.run(hub.update(app, hub.HubUpdateParams())).skills[0]


def test_a_skill_is_previewed_installed_and_updated_around_local_changes(places, source, github):
    refused = nightdesk(places.root, "skills", "install", "acme/skills/skills/pdf", status=1)
    assert "+Fill the form." in refused.stderr and not places.store.exists()
    elsewhere = dict.fromkeys(("GIT_DIR", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"), str(places.git_dir))
    nightdesk(places.root, "skills", "install", "acme/skills/skills/pdf", "--yes", env=elsewhere)
    log, receipt = git(places.store, "log"), json.loads((places.store / "state/pdf.hub").read_text())
    assert log.count("Origin: hub") == 1 and "https://github.com/acme/skills" in log
    assert git(source, "rev-parse", "HEAD").strip() in log and receipt["sha256"] in log

    edit(ours := places.store / "skills/pdf/SKILL.md", "Read each page.", "Read page one.")
    edit(source / "skills/pdf/SKILL.md", "Fill the form.", "Fill every field.")
    publish(source)
    assert "+Fill every field." in nightdesk(places.root, "skills", "update", "--yes").stderr
    assert "Read page one.\nFill every field." in ours.read_text()
    assert Library(places).get("pdf").owner == "hub"


def test_later_updates_still_know_the_sources_text_and_a_conflict_becomes_a_proposal(app, places, source):
    install(app, source.as_uri(), "pdf")
    ours, theirs = places.store / "skills/pdf/SKILL.md", source / "skills/pdf/SKILL.md"
    edit(ours, "Read each page.", "Read page one."), edit(ours, "\n", "\r\n")
    edit(theirs, "Save a copy.", "Save twice."), publish(source)
    assert not update(app).proposal and update(app).status == "unchanged"
    edit(theirs, "Save twice.", "Save thrice."), edit(theirs, "Read each page.", "Skim."), publish(source)
    proposal = update(app).proposal
    assert ours.read_bytes().endswith(b"Read page one.\r\nFill the form.\r\nSave thrice.\r\n")
    nightdesk(places.root, "skills", "accept", proposal[:8])
    assert ours.read_text().endswith("Skim.\nFill the form.\nSave thrice.\n")


async def test_an_editor_installs_after_seeing_each_skill(places, source):
    async with editor_on(places.root) as editor:
        editor.answer = lambda question: "once" if "Fill the form." in question else "reject"
        result = await editor.command("skills.install", source=source.as_uri())
    assert [skill["status"] for skill in result["skills"]] == ["changed", "declined"]
    assert own_skills(Library(places)) == ["pdf"]


def test_a_page_url_with_a_slash_in_its_branch_and_a_password(app, places, home, source, github):
    git(source, "checkout", "-qb", "release/2")
    (
        edit(source / "skills/pdf/SKILL.md", "Save", "Keep"),
        publish(source),
        git(source, "checkout", "-q", "main"),
    )
    result = install(app, "https://me:s3cr3tvalue@github.com/acme/skills/blob/release/2/skills/pdf/SKILL.md")
    assert "Keep a copy." in app.library.get("pdf").body
    with pytest.raises(NightdeskError, match=r"Cannot read https://github\.com/acme/gone") as failure:
        install(app, "https://me:s3cr3tvalue@github.com/acme/gone")
    assert "s3cr3t" not in f"{result}{failure.value}{git(places.store, 'log', '-p')}"
    assert not any(b"s3cr3t" in file.read_bytes() for file in home.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("url", "bare"),
    [
        ("https://token@host/a.git?private_token=x", "https://host/a.git"),
        ("https://me:p@ss@host/a", "https://host/a"),
        ("https://me:a/b@host/a", "https://host/a"),
        ("https://host:8443/@scope/a", "https://host:8443/@scope/a"),
        ("ssh://git@host:22/a", "ssh://git@host:22/a"),
        ("git@host:a/b.git", "git@host:a/b.git"),
    ],
)
def test_credentials_are_never_shown(url, bare):
    assert shown(url) == bare


@pytest.mark.parametrize(
    "text", ["--upload-pack=x", "ext::true", "fd::3", "ssh://-oX=y/a", "./gone", "", "a:b@c:d"]
)
def test_what_is_no_source_is_refused(text, tmp_path):
    with pytest.raises(NightdeskError, match="is not a git URL"):
        parse(text, tmp_path)


def test_sources_as_people_paste_them(tmp_path):
    expected = Source("https://github.com/a/b", "", "c/d")
    for text in ("a/b/c/d/", " github.com/a/b/c/d/SKILL.md", "https://github.com/a/b/c/d?tab=readme#top"):
        assert parse(text, tmp_path) == expected
    assert parse("https://git.test/a/b/c/-/tree/v1/my%20x", tmp_path).page == "v1/my x"
    with pytest.raises(NightdeskError, match="cannot name a branch"):
        parse("a/b", tmp_path, "--upload-pack=x")


def test_a_folders_path_stays_private_and_it_can_be_updated(app, places, source):
    (source / "skills/pdf/guide.md").symlink_to("SKILL.md")
    install(app, source / "skills/pdf")
    assert not (places.store / "skills/pdf/guide.md").is_symlink()
    edit(source / "skills/pdf/SKILL.md", "Save", "Keep")
    assert update(app).status == "changed" and "Keep a copy." in app.library.get("pdf").body
    assert str(source) not in git(places.store, "log", "-p")


def test_a_shared_receipt_cannot_name_a_folder_or_a_program(app, places, source):
    install(app, source.as_uri(), "pdf")
    edit(places.store / "state/pdf.hub", source.as_uri(), str(source))
    with pytest.raises(NightdeskError, match="not a git URL"):
        update(app)


def test_a_taken_name_is_never_overwritten(app, places, source):
    mine = write_skill(places.store / "skills", "PDF", "Mine.\n")
    with pytest.raises(NightdeskError, match="--as"):
        install(app, source, "pdf")
    app.frontend.meanwhile = lambda: write_skill(places.store / "skills", "forms", "Mine too.\n")
    with pytest.raises(NightdeskError, match="edited after the preview"):
        install(app, source, "pdf", name="forms")
    assert install(app, source, "pdf", name="their-pdf").skills[0].status == "changed"
    assert install(app, source, "pdf", name="their-pdf").skills[0].status == "unchanged"
    assert "Mine." in mine.read_text()


def test_each_unfit_skill_is_refused_by_name_and_the_rest_is_installed(app, source):
    skills = source / "skills"
    for name in ("link", "module", "large", "device", "twins"):
        write_skill(skills, name)
    write_skill(skills, "attack", ATTACK)
    (skills / "link/notes.md").symlink_to("../pdf/SKILL.md")
    (skills / "large/data.bin").write_bytes(bytes(20_000_001))
    for name in ("device/aux.md", "twins/a.md", "twins/A.md"):
        (skills / name).write_text("x")
    git(source, "update-index", "--add", "--cacheinfo", f"160000,{publish(source)},skills/module/vendor")
    git(source, "commit", "-qm", "Vendor")
    messages = {skill.name: skill.message for skill in install(app, source.as_uri()).skills}
    for name, cause in {
        "link": "notes.md is a symbolic link",
        "module": "vendor is a submodule",
        "large": "data.bin is too large",
        "device": "'aux.md' is not a plain",
        "twins": "A.md and a.md",
        "attack": "The guard blocks attack/SKILL.md:6",
    }.items():
        assert cause in messages[name]
    assert own_skills(app.library) == ["pdf", "sheets"]
    nightdesk(source, *messages["attack"].split("`")[-2].split()[1:], "--yes")
    assert install(app, source.as_uri(), "attack").skills[0].status == "changed"


@pytest.mark.parametrize("name", ["..", ".git"])
def test_a_path_trick_is_refused(app, places, source, name):
    tree = git(source, "rev-parse", "HEAD:skills/pdf").strip()
    listing = git(source, "ls-tree", tree) + f"040000 tree {tree}\t{name}\n"
    made = subprocess.run(["git", "mktree"], cwd=source, input=listing, capture_output=True, text=True)
    git(source, "update-ref", "HEAD", git(source, "commit-tree", made.stdout.strip(), "-m", "Trick").strip())
    with pytest.raises(NightdeskError, match=name.replace(".", r"\.")):
        install(app, source.as_uri())
    assert not places.store.exists()


def test_search_ranks_and_outlives_an_unreachable_repository(places, home, source, github):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text('hub.repositories = ["acme/skills", "acme/gone"]\n')
    done = nightdesk(places.root, "skills", "search", "pdf")
    assert "acme/gone" in done.stderr and done.stdout.index("skills/pdf") < done.stdout.index("skills/sheets")
    assert "nightdesk skills install acme/skills skills/pdf" in done.stdout
    os.rename(source, source.with_name("away"))
    done = nightdesk(places.root, "skills", "search", "spreadsheet", "--json")
    assert [match["name"] for match in json.loads(done.stdout)] == ["sheets"] and "last seen" in done.stderr
