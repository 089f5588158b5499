"""Lines as git counts them, and as editors do. `str.splitlines` also breaks at form feeds and U+2028."""

from io import StringIO


def split_lines(text: str) -> list[str]:
    """With their endings. As in git, a lone CR ends no line."""
    return StringIO(text, newline="\n").readlines()


def count_lines(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))


def editor_lines(text: str) -> list[str]:
    """With their endings. As in LSP, a lone CR ends a line too."""
    return StringIO(text, newline="").readlines()


def shown_lines(text: str) -> list[str]:
    """The editor's lines as it shows them: no BOM, no endings, and an empty one after the last ending."""
    return StringIO(text.removeprefix("\ufeff"), newline=None).read().split("\n")
