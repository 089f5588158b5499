from server.workspace.history.commits import files_at, read_changes
from server.workspace.history.examples import changed_definitions
from server.workspace.history.kinds import find_kinds
from tests.support.transcripts import commit_all, table_changes


def kinds_in(root):
    return {kind.places: len(kind.changes) for kind in find_kinds(read_changes(root), files_at(root))}


def test_files_that_change_together_are_one_kind_and_rare_or_sweeping_changes_are_none(workspace):
    together = [("Both", {"lexer.py": f"a = {n}", "parser.py": f"a = {n}"}) for n in range(9)]
    sweeping = [("Format", {f"m{m}.py": f"a = {n}" for m in range(20)}) for n in range(9)]
    commit_all(
        workspace, [*together, *sweeping, *table_changes("units", range(7)), *table_changes("rare", range(3))]
    )
    assert kinds_in(workspace) == {("lexer.py", "parser.py"): 9, ("units.py",): 7}


def test_like_files_that_change_one_at_a_time_with_their_tests_are_a_series(workspace):
    rest = ("Rest", {f"core/m{n}.py": "a = 1" for n in range(20)})
    rules = [("Rule", {f"rules/r{n}.py": "a = 1", f"tests/test_r{n}.py": "a = 1"}) for n in range(8)]
    commit_all(workspace, rules)
    assert kinds_in(workspace) == {}  # The folder is all of the code, so it says nothing of where.
    commit_all(workspace, [rest])
    assert kinds_in(workspace) == {("rules/*.py",): 8}


def test_a_moved_file_keeps_its_history_and_a_deleted_one_is_no_place(workspace):
    commit_all(workspace, [*table_changes("units", range(7)), *table_changes("gone", range(7))])
    moved = {"units.py": None, "名 b/units.py": (workspace / "units.py").read_text(), "gone.py": None}
    commit_all(workspace, [("Move", moved)])
    assert kinds_in(workspace) == {("名 b/units.py",): 7}


def test_a_subfolder_has_its_own_kinds_and_definitions(workspace):
    inside = [
        (text, {f"api/{p}": t for p, t in files.items()}) for text, files in table_changes("units", range(7))
    ]
    commit_all(workspace, [*inside, *table_changes("outside", range(7))])
    assert kinds_in(workspace / "api") == {("units.py",): 7}
    latest = read_changes(workspace / "api")[0]
    assert [each.name for _, each in changed_definitions(workspace / "api", latest, latest.sources)] == [
        "UNITS"
    ]


def test_a_folder_that_is_no_repository_has_no_history(tmp_path):
    assert kinds_in(tmp_path) == {}
