import asyncio

import pytest

from server.core.places import Places
from server.workspace.index import CodeIndex
from server.workspace.index.build import build
from server.workspace.index.store import FILE_NAME, index_folder
from tools.drivers.commands import git

FILES = {
    "shop/cart.py": '''"""The shopping cart."""


class Cart:
    def add_item(self, item, quantity):
        if quantity < 1:
            raise ValueError("the quantity must be positive")
        self.lines.append((item, quantity))

    # Rounds to cents.
    @property
    def total_price(self):
        return round(sum(item.price * quantity for item, quantity in self.lines), 2)
''',
    "shop/mail.py": "def send_receipt(address, body):\n    smtp = connect()\n    smtp.send(address, body)\n",
    "shop/rates.py": "def convert(amount, currency):\n    return amount * TABLE[currency]\n",
    "shop/login.py": "def check_password(user, given):\n    return digest(given) == user.hash\n",
    "tests/test_cart.py": "def test_total_price():\n    assert Cart().total_price == 0\n",
    "README.md": "# Shop\n\nA small shop.\n",
}


class Project:
    """A checkout and its index. `update` builds in this process, which is quicker than `refresh`."""

    def __init__(self, root):
        self.root, self.places = root, Places(root)
        self.index = CodeIndex(self.places)
        self.file = index_folder(self.places) / FILE_NAME

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, message, files):
        self.write(files)
        git(self.root, "add", "-A")
        git(self.root, "commit", "-qm", message)

    async def update(self):
        self.places.create_private()
        self.file.parent.mkdir(parents=True, exist_ok=True)
        await asyncio.to_thread(build, self.places, self.file)


@pytest.fixture
async def open_project():
    opened = []
    yield lambda root: opened.append(Project(root)) or opened[-1]
    for project in opened:
        await project.index.close()


@pytest.fixture
def shop(workspace, open_project):
    project = open_project(workspace)
    project.commit("Open the shop", FILES)
    return project
