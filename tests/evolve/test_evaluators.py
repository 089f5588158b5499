import sqlite3
import sys
from contextlib import closing

import pytest

from server.core.errors import NightdeskError
from server.core.settings import Settings
from server.evolve import read_cases
from server.evolve.evaluators import regex, sql
from server.evolve.evaluators.confined import Limits
from server.evolve.plan import EvolutionPlan
from tools.drivers.commands import git

LIMITS = Limits(seconds=5, megabytes=128)
BRIEF = Limits(seconds=0.3, megabytes=128)
CLEAN = [{"input": "a, é", "expected": "é"}, {"input": "b", "expected": ""}]


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"Input": "a, é", "expected": "é"}\r\n\r\n{"input": "b", "expected": ""}',
        '\ufeffInput , EXPECTED\r\n"a, é", é\r\n,\r\nb,\r\nb,\r\n',
        "sep=;\ninput;expected;;\na, é;é;;\nb;;;\n",
        "My cases\n\ninput\texpected\na, é\té\nb\t\n",
    ],
)
def test_cases_read_the_same_however_they_were_saved(tmp_path, text):
    (path := tmp_path / ("cases.jsonl" if "{" in text else "CASES.CSV")).write_bytes(text.encode())
    assert read_cases(path, ["input", "expected"]) == CLEAN


@pytest.mark.parametrize("codec", ["cp1252", "utf-16", "utf-16-le"])
def test_a_table_may_be_in_another_encoding_and_have_spaces_after_its_commas(tmp_path, codec):
    (path := tmp_path / "cases.csv").write_bytes('input,expected\r\n"a, é", é\r\nb, \r\nc, d'.encode(codec))
    assert read_cases(path) == [*CLEAN, {"input": "c", "expected": "d"}]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"input,expected\n\xc3\xa9,\xff", "Save it as UTF-8"),
        (b"PK\3\4\0\0\0", "binary"),
        (b"input,expected\na,b,c", "line 2: 3 cells under 2"),
        (b'input,expected\n"a,b\nc,d', "unexpected end"),
        (b"a,b\nc,d", "header row that names its columns: input, expected"),
        (b'{"input": 1, "expected": 2}\n{"input": 1}', "line 2: there is no field `expected`"),
        (b'{"input": 1, "expected": 2}\n{"inp', "line 2: expected one whole JSON object"),
    ],
)
def test_unclear_cases_are_refused_with_the_cause(tmp_path, data, message):
    (path := tmp_path / ("cases.jsonl" if b"{" in data else "cases.csv")).write_bytes(data)
    with pytest.raises(NightdeskError, match=message):
        read_cases(path, ["input", "expected"])


async def regex_scores(pattern, pairs, limits=LIMITS):
    rows = [{"input": given, "expected": expected} for given, expected in pairs]
    return await regex.regex_evaluator(limits)(pattern, list(map(regex.regex_reader(rows), rows)))


async def test_a_regex_is_scored_on_matching_and_extracting():
    pairs = [("v12", "12"), ("v1 v2", ["1", "2", "3"]), ("x", ""), ("v1", False), ("v1", True)]
    assert [score.value for score in await regex_scores(r"v(\d+)", pairs)] == [1, 0.8, 1, 0, 1]
    assert [score.value for score in await regex_scores("a", [("a", "TRUE"), ("b", "no")])] == [1, 1]
    assert "unterminated" in (await regex_scores("(", pairs))[0].feedback


async def test_a_catastrophic_regex_is_stopped_and_fails_every_case():
    scores = await regex_scores("(a+)+$", [("a", True), ("a" * 60 + "!", False)], BRIEF)
    assert [score.value for score in scores] == [0, 0] and "more than 0.3 s" in scores[0].feedback


@pytest.fixture
def query(tmp_path):
    with closing(sqlite3.connect(tmp_path / "source.db")) as source:
        source.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE t (n, code); "
            "INSERT INTO t VALUES (1, '007'), (2.5, 'b');"
            "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('red fox')"
        )
        assert "CREATE TABLE t" in sql.copy_database(tmp_path / "source.db", tmp_path / "copy.db")

    async def score(text, row, limits=LIMITS, ordered=False):
        case = sql.sql_case(row, ordered=ordered, typed=False)
        return (await sql.sql_evaluator(tmp_path / "copy.db", limits)(text, [case]))[0]

    return score


def test_a_cell_is_a_number_unless_the_database_holds_it_as_text(tmp_path):
    with closing(sqlite3.connect(database := tmp_path / "a.db")) as connection:
        connection.executescript("CREATE TABLE t (key TEXT, n REAL); INSERT INTO t VALUES ('1.10', 2.5)")
    row = {"key": " 1.10", "price": "2.50", "comma": "2,5", "name": " bob", "expected": " 2,5"}
    case = sql.sql_case(row, ordered=False, typed=False, texts=sql.stored_texts(database, [row]))
    assert case.parameters == {"key": "1.10", "price": 2.5, "comma": 2.5, "name": "bob"}
    assert case.score([[2.5]]) == 1
    for unclear in ("1,234", "1.234,5", "1\xa0234,5"):
        with pytest.raises(NightdeskError, match="two ways"):
            sql.sql_case({"expected": unclear}, ordered=False, typed=False)


async def test_a_query_is_scored_by_its_rows(query):
    assert (await query("SELECT code FROM t WHERE n + 0 < :n", {"N": "2", "expected": "007"})).value == 1
    assert (await query("SELECT n FROM t", {"expected": "[2.5, 1.0]"})).value == 1
    assert (await query("SELECT n FROM t", {"expected": "[2.5, 1.0]"}, ordered=True)).value == 0.5
    assert (await query("SELECT body FROM notes('fox')", {"expected": "red fox"})).value == 1


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM t RETURNING n",
        "ATTACH '{folder}/other.db' AS other",
        "VACUUM INTO '{folder}/other.db'",
        "PRAGMA query_only = OFF",
        "SELECT 1; DROP TABLE t",
        "-- nothing",
    ],
)
async def test_a_query_can_only_read(query, tmp_path, text):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    score = await query(text.format(folder=tmp_path), {"expected": "[]"})
    assert score.value == 0 and "Error" in score.feedback
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


async def test_an_endless_or_greedy_query_is_stopped(query):
    endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) "
    row = {"expected": "[0]"}
    assert "more than 0.3 s" in (await query(endless + "SELECT count(*) FROM c", row, BRIEF)).feedback
    assert "memory" in (await query(endless + "SELECT zeroblob(1e6) || x FROM c ORDER BY x", row)).feedback
    assert (await query(endless + "SELECT x FROM c", row)).value == 0


def plan(folder, text):
    (folder / "spec.toml").write_text(f'goal = "g"\n{text}')
    return EvolutionPlan(folder / "spec.toml", folder)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = 'a'", "needs `evaluator"),
        ("evaluator = 'regex'\nseed = \"\\d\"", "single quotes"),
        ("evaluator = 'regex'\nseed = \"\\bx\"", "backspace"),
        ("evaluator = 'regex'\nseed = 'a'\nchilden = 3", "unknown field `childen`"),
        ("evaluator = 'regex'\nseed = 'a'", "needs `cases`"),
        ("evaluator = 'regex'\nseed_file = '../notes.txt'\ncases = 'c'", "outside its folder"),
        ("evaluator = 'regex'\nseed_file = '.env'\ncases = 'c'", "credentials"),
        ("evaluator = 'command'\nseed = ''\ncommand = 'true'\nfile = '../x'", "inside its own folder"),
    ],
)
def test_a_faulty_spec_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(NightdeskError, match=message):
        plan(tmp_path, text)


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox and the memory limit need Linux")
async def test_a_command_is_scored_by_output_status_or_stated_score_within_its_limits(tmp_path):
    (tmp_path / "helper.txt").write_text("helped")
    spec = "evaluator = 'command'\nseed = ''\nfile = 'x.sh'\ncommand = 'sh x.sh'\nfiles = ['helper.txt']\n"
    async with plan(tmp_path, spec + "memory_mb = 64\ntimeout = 1").problem(Settings(), None, 2) as problem:

        async def score(text, **case):
            return (await problem.evaluate(text, [case]))[0]

        assert (
            await score("cat - helper.txt; echo warning >&2", input="$(x) ", expected="$(x) helped")
        ).value == 1
        assert (await score("grep -o secret case.json", expected="secret")).value == 0
        assert (await score("echo working; echo Score: 0.25")).value == 0.25
        assert (await score("echo score: 1; exit 3")).value == 0
        assert (await score(f"echo x > {tmp_path}/helper.txt")).value == 0
        assert "Stopped after 1 s" in (await score("sleep 60")).feedback
        assert (await score("dd if=/dev/zero of=/dev/null bs=200M count=1")).value == 0
        assert (await score("dd if=/dev/zero of=/dev/null bs=1M count=1")).value == 1
    assert (tmp_path / "helper.txt").read_text() == "helped"


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
@pytest.mark.parametrize("is_home", [False, True])
async def test_a_command_sees_neither_the_answers_nor_credentials(tmp_path, monkeypatch, is_home):
    if is_home:
        monkeypatch.setenv("HOME", str(tmp_path))
    for name, text in {".env": "private", "cases.csv": "input\nprivate\nb\nc", "plain": "public"}.items():
        (tmp_path / name).write_text(text)
    command = f"cd {tmp_path}; cat .env cases.csv plain; false"
    spec = f"evaluator = 'command'\nseed = ''\nfile = 'x'\ncases = 'cases.csv'\ncommand = '{command}'"
    async with plan(tmp_path, spec).problem(Settings(), None, 1) as problem:
        (score,) = await problem.evaluate("", [{}])
    assert "private" not in score.feedback and ("public" in score.feedback) != is_home


@pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")
async def test_neither_a_copied_folder_nor_the_history_gives_the_answers_away(workspace):
    (data := workspace / "data").mkdir()
    for name, text in {".env": "private", "cases.csv": "input\nprivate\nb\nc", "plain": "public"}.items():
        (data / name).write_text(text)
    git(workspace, "add", "data/cases.csv")
    command = f"cat data/.env data/*; git -C {workspace} show :data/cases.csv; false"
    spec = "evaluator = 'command'\nseed = ''\nfile = 'x'\ncases = 'data/cases.csv'\nfiles = ['data']\n"
    async with plan(workspace, f"{spec}command = '{command}'").problem(Settings(), None, 1) as problem:
        (score,) = await problem.evaluate("", [{}])
    assert "private" not in score.feedback and "public" in score.feedback


@pytest.mark.parametrize("evaluator", ["regex", "prompt"])
def test_a_case_is_never_both_shown_and_held_out(tmp_path, evaluator):
    spec = f"evaluator = '{evaluator}'\nseed = 'a'\ncases = 'cases.csv'"
    rows = "".join(f"{number},{text},{text}\n" for number, text in enumerate("abcabcabc"))
    (tmp_path / "cases.csv").write_text(f"id,input,expected\n{rows}")
    cases = plan(tmp_path, spec).cases
    assert (len(cases.train), len(cases.holdout), len(cases.final)) == (1, 1, 1)
    (tmp_path / "cases.csv").write_text("input,expected,split\na,a,train\nb,b,holdout\na,a,final")
    with pytest.raises(NightdeskError, match="'train' and 'final'"):
        plan(tmp_path, spec)
