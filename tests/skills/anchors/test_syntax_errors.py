"""A file is often saved in the middle of an edit. What its parser then misses is not gone."""

import pytest

from server.skills.anchors.source import SourceFile
from tests.support.anchored import PROJECT, RATES, replace, stale, write
from tests.support.learning import create
from tools.drivers.commands import nightdesk

LOADER = RATES[RATES.index("def load_rates") : RATES.index("def round_price")]
OPEN_STRING = '"""Not closed.\n'
SLIPS = {
    "bracket": ("shop/rates.py", "get(zone, 0)", "get(zone, [0"),
    "string": ("shop/rates.py", "class Table", f"{OPEN_STRING}class Table"),
    "own line": ("shop/rates.py", "load_rates(path):", "load_rates(path"),
    "class line": ("shop/rates.py", "class Table:", "clas Table"),
    "indentation": ("shop/rates.py", "    def __init__", "def __init__"),
    "conflict": ("shop/rates.py", "    def look_up", "<<<<<<< HEAD\n=======\n    def look_up"),
    "template": ("web/app.ts", "export class", "const a = `\nexport class"),
    "brace": ("web/app.ts", "PriceView {", "PriceView"),
    "quote in JSON": ("package.json", '"vitest run"', '"vitest run'),
    "brace in JSON": ("package.json", '"scripts": {', '"scripts":'),
}


@pytest.mark.parametrize(("file", "old", "new"), SLIPS.values(), ids=SLIPS)
def test_a_slip_makes_no_skill_stale(library, workspace, file, old, new):
    names = "load_rates() shop.rates.round_price Table.look_up Table.rows_by_zone PriceView.render PriceView"
    body = "".join(f"`{name}`\n" for name in [*names.split(), "npm run build:web"])
    create(library, body=f"{body}`load_rates` is in `shop/rates.py`.\n")
    replace(workspace, file, old, new)
    assert library.stale(library.skills()) == {}
    nightdesk(workspace, "skills", "check")


@pytest.mark.parametrize("file", ["shop/base.py", "shop/rates.py"])
def test_what_moved_or_is_inherited_outlasts_a_slip_in_either_file(library, workspace, places, file):
    create(library, body="`load_rates()` and `Table.look_up`")
    base = f"class Base:\n    def look_up(self, zone):\n        return 0\n\n\n{LOADER}"
    files = {"shop/base.py": base, "shop/rates.py": "class Table(Base):\n    pass\n"}
    write(workspace, files | {file: f"x = [(\n{OPEN_STRING}{files[file]}"})
    assert stale(places) == []


def test_what_went_is_flagged_in_spite_of_a_slip(library, workspace, places):
    create(library, body="`load_rates()`, `Table.look_up` and `npm run build:web`")
    uses = "# def load_rates(path):\nrates = load_rates('x')\n"
    other = "class Table:\n    pass\nclass Grid:\n    def look_up(self): ...\n"
    scripts = PROJECT["package.json"].replace('"build:web": "tsc -p web"', "")
    write(workspace, {"shop/rates.py": f"{uses}{other}x = (", "package.json": scripts})
    assert [message.split(" is no")[0] for message in stale(places)] == [
        "load_rates",
        "Table.look_up",
        "npm run build:web",
    ]


@pytest.mark.parametrize(
    ("path", "reference", "code"),
    [
        ("a.go", "Stack.Push", "func (s *Stack) Push(v int) {\n}\n"),
        ("a.rs", "Stack::push", "impl<T> Stack<T> {\n    pub fn push(&mut self) {}\n}\n"),
        ("a.java", "Stack.push", "class Stack\n{\n    public void push(int v) {}\n}\n"),
        ("a.c", "stack_push", "static int *\nstack_push(int v)\n{\n}\n"),
        ("a.c", "STACK_SIZE", "#define STACK_SIZE 4\n"),
        ("a.cpp", "Stack::push", "void Stack::push(int v) {}\n"),
        ("a.cs", "Stack.Size", "class Stack {\n    public int Size { get; }\n}\n"),
        ("a.rb", "Stack#push", "class Stack\n  def push\n  end\nend\n"),
        ("a.php", "Stack::push", "class Stack {\n    public function push($v) {}\n}\n"),
        ("a.lua", "Stack.push", "function Stack:push(v)\nend\n"),
    ],
)
def test_a_definition_is_told_by_its_looks_only_in_a_broken_file(path, reference, code):
    opening = "<?php\n" if path.endswith(".php") else ""
    assert SourceFile(path, f"{opening}{code}".encode()).hidden(reference) == []
    assert SourceFile(path, f"{opening}) ( {{\n{code}".encode()).hidden(reference)


def test_a_call_is_no_definition_in_a_file_that_the_grammar_never_reads_whole():
    code = b"BEGIN_MACRO(a, {)\nint main() {\n    stack_push(1);\n    return stack_push(2);\n}\n"
    assert SourceFile("a.c", code).hidden("main")
    assert SourceFile("a.c", code).hidden("stack_push") == []
