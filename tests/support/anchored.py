"""A small project, and a skill that speaks of it."""

from server.skills.library import Library
from tools.drivers.commands import git

RATES = """\
class Table:
    def __init__(self):
        self.rows_by_zone = {}

    def look_up(self, zone):
        return self.rows_by_zone.get(zone, 0)


def load_rates(path):
    with open(path) as file:
        return [line.strip().split(",") for line in file if line.strip()]


def round_price(value):
    return int(value * 100 + 0.5) / 100
"""
PROJECT = {
    "shop/__init__.py": "",
    "shop/rates.py": RATES,
    "shop/cart.py": "from .rates import load_rates\n\n\ndef total(items):\n    return sum(items)\n",
    "tests/test_rates.py": "class TestRates:\n    def test_zone(self):\n        assert 1 + 1 == 2\n",
    "web/app.ts": "export class PriceView {\n  render(): string {\n    return 'price';\n  }\n}\n",
    "Makefile": "CC := cc\nrates: shop/rates.py\n\tpython -m shop.rates > rates.csv\n\nsure:\n\ttrue\n",
    "package.json": '{\n  "scripts": {\n    "test": "vitest run",\n    "build:web": "tsc -p web"\n  }\n}\n',
    "justfile": "deploy target='dev':\n    ./deploy.sh {{target}}\n",
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def commit(root, message="Change"):
    git(root, "add", "-A")
    git(root, "commit", "-qm", message)


def replace(root, name, old, new):
    text = (root / name).read_text()
    assert old in text
    (root / name).write_text(text.replace(old, new))


def shop(root):
    write(root, PROJECT)
    commit(root)
    return root


def stale(places):
    """As a new process sees it."""
    library = Library(places)
    return [found.message for found in library.anchors.audit(library.skills())]
