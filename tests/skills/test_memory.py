import pytest

from server.core.errors import NightdeskError
from server.skills import memory

BY_HAND = "\ufeff# Notes\r\n\r\n* Use tabs\r\n  even in YAML\r\n\r\nShip on Friday\r\n- bad \udcff byte"


def test_one_entry_changes_and_every_other_byte_stays():
    assert memory.add(BY_HAND, "user", "- Ask\nSam") == BY_HAND + "\r\n- Ask Sam\r\n"
    assert memory.replace(BY_HAND, "user", "friday", "Never ship") == BY_HAND.replace(
        "Ship on Friday", "- Never ship"
    )
    assert memory.remove(BY_HAND, "YAML") == BY_HAND.replace("* Use tabs\r\n  even in YAML\r\n", "")
    assert memory.remove(BY_HAND, "Notes") == BY_HAND.replace("# Notes\r\n", "")
    assert memory.add(BY_HAND, "user", "ship on  friday") == BY_HAND


def test_a_list_indented_under_a_heading_is_still_one_entry_a_bullet():
    assert memory.remove("Facts:\n  - one\n  - two\n", "one") == "Facts:\n  - two\n"


@pytest.mark.parametrize("old", ["t", "absent", "", "tabs\nabsent"])
def test_words_that_pick_no_single_entry_change_nothing(old):
    with pytest.raises(NightdeskError):
        memory.remove(BY_HAND, old)


def test_a_full_memory_makes_room_and_adds_in_one_step():
    full = "".join(f"- {letter * 490}\n" for letter in "abc")
    with pytest.raises(NightdeskError, match="full"):
        memory.add(full, "user", "d" * 600)
    assert memory.add(full, "user", "d" * 600, drop="aaa\nccc") == f"- {'b' * 490}\n- {'d' * 600}\n"
    assert memory.replace(full, "user", "ccc\naaa", "d") == f"- d\n- {'b' * 490}\n"


def test_a_memory_that_is_over_its_limit_may_shrink():
    over = f"- {'a' * 2000}\n- {'b' * 50}\n"
    assert memory.replace(over, "user", "bbb", "b").endswith("- b\n")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_entry_ends_with_its_line_whatever_ends_that(end):
    text = "- one\n- two\n  and more\n- three\n".replace("\n", end)
    assert memory.remove(text, "more") == f"- one{end}- three{end}"
