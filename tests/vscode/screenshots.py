"""Takes the pictures in docs/images: `python -m tests.vscode.screenshots`. The model is scripted."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tools.drivers.code_server import PROJECT, vscode
from tools.scripted.model import Say, ScriptedModel
from tools.scripted.scripts import call

CART = '''\
from decimal import Decimal

from money import round_price

VAT = Decimal("0.19")


def subtotal(lines):
    return sum(line.price * line.count for line in lines)


def total(lines):
    """What the customer pays."""
    net = subtotal(lines)
    return round_price(net * (1 + VAT))


def refund(lines, share):
    return round(total(lines) * share, 2)
'''
MONEY = """\
from decimal import ROUND_HALF_UP, Decimal


def round_price(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
"""
RULE = "Round money with round_price, never with round."
LESSON = {
    "action": "create",
    "name": "round-money",
    "description": "How prices are rounded. Use when changing a total, a tax or a refund.",
    "content": "Use `round_price` from `money.py`. The built-in rounds halves to even, and loses cents.\n",
    "reason": "use round_price for amounts",
    "evidence": RULE,
}


def photograph(code, folder):
    code.visit(code.project("shop", {"cart.py": CART, "money.py": MONEY}))
    _drag(code, (348, 400), (490, 400))
    code.script(Say("Understood."), review=[call("skill_manage", **LESSON)])
    code.say(RULE)
    code.replied("Understood.")
    code.command("Nightdesk: Review Now")
    code.row("round-money").locator(".monaco-tl-twistie").click()

    found = "`cart.py:19` uses the built-in, which rounds halves to even:\n\n```python\n"
    found += 'round(Decimal("2.665"), 2)  # 2.66, not 2.67\n```'
    change = {
        "path": "cart.py",
        "old": "round(total(lines) * share, 2)",
        "new": "round_price(total(lines) * share)",
    }
    code.script(Say(calls=[("read_file", {"path": "cart.py"})]), Say(found, [("edit_file", change)]))
    code.say("Some refunds are a cent short.")
    expect(code.page.locator(".monaco-diff-editor .line-insert").first).to_be_attached()
    code.command("Notifications: Clear All Notifications")
    code.page.mouse.move(900, 600)
    for scheme in ("light", "dark"):
        code.page.emulate_media(color_scheme=scheme)
        expect(code.chat.locator(f"body.vscode-{scheme}")).to_be_visible()
        code.page.wait_for_timeout(2000)
        code.page.screenshot(path=folder / f"vscode-{scheme}.png")


def _drag(code, start, end):
    code.page.mouse.move(*start)
    code.page.mouse.down()
    code.page.mouse.move(*end)
    code.page.mouse.up()


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        ScriptedModel() as model,
        vscode(Path(scratch), model) as code,
    ):
        photograph(code, PROJECT / "docs" / "images")
