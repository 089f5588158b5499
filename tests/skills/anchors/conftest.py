import pytest

from server.skills.library import Library
from tests.support.anchored import shop


@pytest.fixture
def library(places):
    shop(places.root)
    return Library(places)
