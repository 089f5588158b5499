"""Packages the extension, installs it in code-server, and opens that in Chromium."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

from tools.drivers.commands import NIGHTDESK
from tools.drivers.programs import editor_program

from .workbench import PATIENCE, Workbench

PROJECT = Path(__file__).parents[2]
EXTENSION = PROJECT / "editors" / "vscode"
SETTINGS = {
    "files.autoSave": "off",  # code-server would save by itself, and hide a stale disk
    "files.hotExit": "off",
    "files.trimTrailingWhitespace": True,
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
    "workbench.reduceMotion": "on",
    "window.autoDetectColorScheme": True,
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.cursorBlinking": "solid",
    "editor.quickSuggestions": {"other": "off"},
    "remote.autoForwardPorts": False,
    "git.enabled": False,
    "json.schemaDownload.enable": False,
    "typescript.disableAutomaticTypeAcquisition": True,
    "extensions.ignoreRecommendations": True,
    "telemetry.telemetryLevel": "off",
}


@contextmanager
def vscode(scratch, model, extensions=(), **variables):
    """A workbench with no folder open yet. The server is on its PATH, and the model in its environment.

    `extensions` are the folders of others to install. Programs in `scratch/bin` come first on the PATH.
    """
    node, chromium = editor_program("node"), editor_program("chromium")
    data = scratch / "data"
    (data / "User").mkdir(parents=True)
    (data / "User" / "settings.json").write_text(json.dumps(SETTINGS))
    for folder in extensions:
        shutil.copytree(folder, scratch / "extensions" / folder.name)
    command = [*_code_server(node), "--user-data-dir", data, "--extensions-dir", scratch / "extensions"]
    theirs = ("NIGHTDESK_", "ANTHROPIC_", "OPENAI_", "GIT_", "XDG_", "VSCODE_")
    env = {name: value for name, value in os.environ.items() if not name.startswith(theirs)} | model.env()
    env |= {"HOME": str(scratch), "NIGHTDESK_HOME": str(scratch / "home"), "EXTENSIONS_GALLERY": "{}"}
    env |= {"NIGHTDESK_LOCAL_PORTS": "0"} | variables
    env["PATH"] = os.pathsep.join([str(scratch / "bin"), str(Path(NIGHTDESK).parent), env["PATH"]])
    env["VSCODE_CLI"] = "1"  # or VS Code would take the PATH of a login shell
    subprocess.run([*command, "--install-extension", package(node)], env=env, check=True)

    options = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check"
    log = scratch / "code-server.log"
    with log.open("wb") as output:
        arguments = [*command, *options.split(), "--disable-workspace-trust"]
        process = psutil.Popen(arguments, env=env, stdout=output, stderr=output)
    try:
        with sync_playwright() as playwright:
            expect.set_options(timeout=PATIENCE * 1000)
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_page(viewport={"width": 1280, "height": 800}, color_scheme="dark")
            page.set_default_timeout(PATIENCE * 1000)
            yield Workbench(page, _address(log, process), process, model, scratch)
            browser.close()
    finally:
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


def package(node):
    vsix, installed = EXTENSION / "nightdesk.vsix", EXTENSION / "node_modules" / ".package-lock.json"
    env = os.environ | {"PATH": os.pathsep.join([str(node.parent), os.environ["PATH"]])}
    folders = [*(EXTENSION / name for name in ("src", "webview", "media", "walkthrough"))]
    sources = [*(file for folder in folders for file in folder.rglob("*")), *EXTENSION.glob("*.*js*")]
    with FileLock(EXTENSION / ".package.lock"):
        if _is_stale(installed, [EXTENSION / "package-lock.json"]):
            subprocess.run([editor_program("npm"), "ci"], cwd=EXTENSION, env=env, check=True)
        if _is_stale(vsix, sources):
            subprocess.run([node, "build.mjs"], cwd=EXTENSION, env=env, check=True)
    return vsix


def _is_stale(product, sources):
    return not product.exists() or product.stat().st_mtime < max(file.stat().st_mtime for file in sources)


def _code_server(node):
    """conda-forge's wrapper splits arguments at spaces, so its entry point is run directly."""
    wrapper = editor_program("code-server")
    entry = wrapper.resolve().parents[1] / "share/code-server/out/node/entry.js"
    return [node, entry] if entry.exists() else [wrapper]


def _address(log, process):
    while not (found := re.search(r"listening on (http://\S+)", log.read_text())):
        assert process.poll() is None, log.read_text()
        time.sleep(0.1)
    return found[1]
