"""VS Code as a user drives it: by keys, clicks and what is on the screen."""

import os
import re
import time
from pathlib import Path
from urllib.parse import urlencode

import psutil
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tools.drivers.commands import git
from tools.scripted.scripts import by_role

PATIENCE = 60
_PALETTE_MS, _START_MS, _TOAST_MS = 10_000, 30_000, 3_000
_PICTURES = os.environ.get("NIGHTDESK_PICTURES")


class Workbench:
    def __init__(self, page, address, process, model, scratch):
        self.page, self.model, self.scratch = page, model, scratch
        self._address, self._process = address, process
        self.keys = page.keyboard
        self.chat = page.frame_locator('iframe.webview[src*="webviewView"]').frame_locator("#active-frame")
        panel = page.frame_locator('iframe.webview:not([src*="webviewView"])')
        self.report = panel.frame_locator("#active-frame")
        self.message = self.chat.get_by_label("Message", exact=True)
        self.card = self.chat.locator(".question")
        self.mode = self.chat.get_by_title("Approval mode")
        self.status = page.locator(".statusbar-item", has_text="Nightdesk:")
        self.editor = page.locator(".editor-instance > .monaco-editor > .overflow-guard .view-lines")
        self.box = page.locator(".quick-input-box input")
        self.root = None

    def project(self, name, files):
        root = self.scratch / name
        root.mkdir()
        for path, text in files.items():
            (root / path).parent.mkdir(exist_ok=True)
            (root / path).write_text(text)
        git(root, "init", "-q", "-b", "main")
        git(root, "add", ".")
        git(root, "commit", "-qm", "Start")
        return root

    def visit(self, path):
        self.root = path
        self.page.goto(f"{self._address}?{urlencode({'folder' if path.is_dir() else 'workspace': path})}")

        def has_started():
            if _appears(self.status, _START_MS):
                return True
            # On a busy machine VS Code can miss a new workspace's folders, for good. A user would reload.
            if self.page.get_by_role("heading", name="No Folder Opened").count():
                self.page.reload()
            return False

        self.until(has_started, 3 * PATIENCE)
        self._await_start()

    def reload(self):
        with self.page.expect_event("load"):
            self.command("Developer: Reload Window")
        self._await_start()

    def _await_start(self):
        expect(self.status).to_contain_text("idle", timeout=3 * PATIENCE * 1000)
        self.go_to_chat()
        expect(self.mode).to_be_visible()

    def go_to_chat(self):
        self._click_and_await_chat(self.status)

    def _click_and_await_chat(self, button):
        """The focus arrives late, and would close a palette that is open by then."""
        if self.page.locator('iframe.webview[src*="webviewView"]').count():
            self.message.blur()  # or it would seem to have arrived as soon as the page has it
        button.click()
        expect(self.message).to_be_focused()

    def command(self, title):
        labels = self.page.locator(".quick-input-list .label-name")
        self._pick("F1", f">{title}", labels.filter(has_text=re.compile(f"^{re.escape(title)}$")).first)

    def _pick(self, key, text, row):
        """A webview takes the focus once loaded, which closes the palette. A user would open it again."""

        def is_picked():
            self.status.focus()
            self.keys.press(key)
            try:
                self.box.fill(text, timeout=_PALETTE_MS)
                row.click(timeout=_PALETTE_MS)
            except PlaywrightTimeout:
                return False
            return True

        self.until(is_picked)

    def choose_mode(self, mode):
        self.mode.click()
        self.page.locator(".quick-input-list .label-name").get_by_text(mode, exact=True).click()
        expect(self.mode).to_have_text(mode)

    def press(self, name):
        """Click the last button of this name in the chat."""
        self.chat.get_by_role("button", name=name, exact=True).last.click()

    def photograph(self, name):
        """Keep a picture to look at, if NIGHTDESK_PICTURES names a folder."""
        if _PICTURES:
            self.page.screenshot(path=Path(_PICTURES, f"{name}.png"))

    def option(self, text):
        return self.page.locator(".quick-input-list .monaco-list-row", has_text=text).first

    def answer(self, prompt, text, after_looking_away=False):
        """Fill the input box that shows these words."""
        expect(self.page.locator(".quick-input-widget:visible")).to_contain_text(prompt)
        self.box.fill(text)
        if after_looking_away:
            self.status.focus()
            self.page.evaluate("new Promise(setTimeout)")  # VS Code closes a box in a timer of no delay.
            expect(self.box).to_be_visible()
        self.box.press("Enter")

    def open(self, name, text=None):
        if text is not None:
            (self.root / name).write_text(text)
        self._pick("Control+p", str(self.root / name), self.option(name.rpartition("/")[2]))
        expect(self.tab(name.rpartition("/")[2])).to_have_class(re.compile(r"\bactive\b"))
        self.editor.click()
        self.keys.press("Control+Home")

    def quick_fix(self, title):
        """On the file's first problem."""
        self.keys.press("F8")
        expect(self.page.locator(".marker-widget")).to_be_visible()
        fix = self.page.locator(".action-widget .monaco-list-row.focused", has_text=title)

        def is_offered():
            # VS Code drops a request for fixes that comes while the cursor is still settling.
            if not self.page.locator(".action-widget").count():
                self.keys.press("Control+.")
            return _appears(fix, 1000)

        self.until(is_offered)
        self.keys.press("Enter")

    def tab(self, text):
        return self.page.locator(".tabs-container .tab", has_text=text)

    def editor_action(self, label):
        return self.page.locator(f'.editor-actions [aria-label^="{label}"]')

    def row(self, text):
        return (
            self.page.get_by_role("tree", name="What It Learned")
            .get_by_role("treeitem")
            .filter(has_text=text)
        )

    def toast(self, text):
        """Waits for a notification. VS Code shows three in 800 ms, and puts any more only behind its bell."""
        found = self.page.locator(".notification-list-item:visible", has_text=text)
        if not _appears(found, _TOAST_MS) and not self.page.locator(".notifications-center.visible").count():
            self.page.locator('[id="status.notifications"]').click()
        return found

    def script(self, *agent, review=()):
        self.model.script = by_role(agent, review)

    def say(self, text):
        self.message.fill(text)
        self.message.press("Enter")

    def replied(self, text):
        expect(self.chat.locator(".reply").last).to_contain_text(text)
        expect(self.chat.get_by_label("Stop (Escape)")).to_be_hidden()

    def until(self, condition, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "It never happened."
            self.page.wait_for_timeout(100)

    def servers(self):
        """The `nightdesk lsp` processes of this workbench."""
        return [child for child in self._process.children(recursive=True) if _is_server(child)]

    def tidy(self):
        self.keys.press("Escape")
        self.command("Notifications: Clear All Notifications")
        self.command("View: Close All Editors")
        self.new_session()
        if self.mode.inner_text().strip() != "ask":
            self.choose_mode("ask")
            self.go_to_chat()

    def new_session(self):
        self._click_and_await_chat(self.page.get_by_role("button", name="New Session"))
        expect(self.chat.locator(".welcome")).to_be_visible()


def _appears(locator, milliseconds):
    try:
        locator.first.wait_for(timeout=milliseconds)
    except PlaywrightTimeout:
        return False
    return True


def _is_server(process):
    try:
        return process.cmdline()[-1:] == ["lsp"]
    except psutil.Error:
        return False
