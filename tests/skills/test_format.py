import pytest
import skills_ref
from hypothesis import given
from hypothesis import strategies as st

from server.core.errors import NightdeskError
from server.skills import format

CLEAN = "---\nname: deploy\ndescription: Ship the app.\n---\n\n# Deploy\n\nRun make ship.\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\n" + CLEAN,
        CLEAN.replace("---\n", "---  \n"),
        CLEAN.replace("description", "Description"),
        CLEAN.replace(": Ship", ":Ship"),
        CLEAN.replace(": ", ":\xa0"),
        CLEAN.replace("Ship the app.", ">\n  Ship the\n  app."),
        CLEAN.replace("Ship the app.", "|\n\tShip the app."),
        CLEAN.replace("name:", "allowed-tools: [Read, Bash]\nargument-hint: [a] [b]\nname:"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    assert format.parse(text)[:3] == ("deploy", "Ship the app.", "# Deploy\n\nRun make ship.")


@pytest.mark.parametrize(
    "prose",
    ["Use when: it's late", '"Quoted" first: then more', "no", "1.10", "x" * 2000, "Fix bug #12 fast"],
)
def test_a_description_is_kept_as_typed(prose):
    assert format.parse(CLEAN.replace("Ship the app.", prose)).description == prose


def test_without_front_matter_the_first_prose_describes_the_skill():
    assert format.parse("# Deploy\n\nShip the app.\n").description == "Ship the app."


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("---\nname: a\n", 1),
        ("---\nname: a\ntags: [a, b\n---\nx", 3),
        ("---\n" + "[" * 9000 + "\n---\n", 2),
        ("", 1),
    ],
)
def test_an_unreadable_file_is_named_with_its_line(text, line):
    with pytest.raises(format.FormatError) as caught:
        format.parse(text)
    assert caught.value.line == line


@given(
    st.lists(
        st.sampled_from(["---\n", "a: ", "description: ", "\n", "  ", "[", "'", "&x ", "*x", "- ", "? ", "é"])
    )
)
def test_any_front_matter_parses_or_gives_a_format_error(pieces):
    try:
        assert format.parse("---\n" + "".join(pieces) + "\n---\nbody").description
    except format.FormatError as error:
        assert error.line >= 1


@given(description=st.one_of(st.text(max_size=80), st.text("-:# '\"\\a\x85[", max_size=12)).filter(str.strip))
def test_what_is_written_passes_the_reference_validator(tmp_path_factory, description):
    folder = tmp_path_factory.getbasetemp() / "123"
    folder.mkdir(exist_ok=True)
    (folder / "SKILL.md").write_text(text := format.render("123", description, "Body"))
    assert skills_ref.validate(folder) == []
    assert format.parse(text).description == " ".join(description.split())


def test_a_patch_changes_only_its_own_bytes():
    text = "\ufeff---\r\nname: a # mine\r\ndescription: one\r\n---\r\none\r\ntwo\nbad \udcff\r\n"
    assert format.patch(text, "one\ntwo", "1\n2") == text.replace("one\r\ntwo", "1\r\n2")
    assert format.with_description(text, "a", "new") == text.replace(": one", ": new")


def test_a_new_description_replaces_a_block_of_lines():
    text = CLEAN.replace("Ship the app.", ">\n  Ship\n\n  it.\nlicense: MIT")
    assert format.with_description(text, "deploy", "Ship the app.") == CLEAN.replace(
        "app.", "app.\nlicense: MIT"
    )


@pytest.mark.parametrize(
    ("old", "message"), [("e", "times"), ("Run make shop.", "Run make ship."), ("", "`old`")]
)
def test_a_patch_needs_one_match(old, message):
    with pytest.raises(NightdeskError, match=message):
        format.patch(CLEAN, old, "x")


@pytest.mark.parametrize(
    ("old", "new"), [("name: deploy", "name: other"), ("Ship", "Ship: a"), ("name:", "x: y\nname:")]
)
def test_a_patch_cannot_take_the_front_matter_outside_the_specification(old, new):
    with pytest.raises(NightdeskError, match="front matter"):
        format.check_patched(CLEAN, format.patch(CLEAN, old, new))
