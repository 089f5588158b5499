import pytest

from tests.support.files import Desk


@pytest.fixture
async def desk(places):
    desk = Desk(places)
    yield desk
    await desk.files.close()


@pytest.fixture
def file(workspace):
    path = workspace / "f.py"
    path.write_text("one = 1\ntwo = 2\nthree = 3\nfour = 4\n")
    return path
