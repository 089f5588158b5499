import pytest

from server.core.symbols import Definition, definitions, supports

SAMPLES = {
    "a.py": (
        "TOP = 1\nclass A:\n  @x\n  def m(self):\n    local = 1\n    def inner(): pass\n",
        "TOP A A.m A.m.inner",
    ),
    "a.js": (
        "export const f = () => { const x = 1 }\nclass A { m() {} h = () => 1 }\nconst {p} = q\n"
        "exports.g = function () {}\nfunction* gen() {}",
        "f A A.m A.h exports.g gen",
    ),
    "a.ts": (
        "interface I { m(): void }\ntype T = 1\nenum E {}\nnamespace N { export function f() {} }\n"
        "export abstract class A { abstract n(): void }\nconst C: number = 1",
        "I I.m T E N N.f A A.n C",
    ),
    "a.tsx": ("export const View = () => <b>hi</b>", "View"),
    "a.go": (
        "package p\nconst C = 1\ntype S[T any] struct{}\nfunc (s *S[T]) M() { var x int }\nfunc F() {}",
        "C S S.M F",
    ),
    "a.rs": (
        "struct S<T>(T);\nimpl<T> Tr for S<T> { fn m() {} }\nmod k { const C: u8 = 1; }\n"
        "macro_rules! r { () => {} }",
        "S S S.m k k.C r",
    ),
    "A.java": ("class A { int n = 1; A() {} @Override void m() {} enum E {} }", "A A.n A.A A.m A.E"),
    "a.c": (
        "#define M 1\ntypedef struct { int x; } T;\nstruct s { int y; };\nstatic char *f(void) {}\n"
        "int g(int);\nint v = 1;\ntypedef void (*cb)(int);",
        "M T s f g v cb",
    ),
    "a.cpp": (
        "namespace n { class A { void m(); ~A() {} }; }\nint& n::A::k() { return x; }\n"
        "template <class T> T id(T t) { return t; }",
        "n n.A n.A.m n.A.~A n.A.k id",
    ),
    "a.cs": (
        "namespace N { class A { int P { get; } const int C = 1; void M() {} } }",
        "N N.A N.A.P N.A.C N.A.M",
    ),
    "a.rb": (
        "module M\n class A::B\n  C = 1\n  def ok?; end\n  def self.s; end\n end\nend",
        "M M.A.B M.A.B.C M.A.B.ok? M.A.B.s",
    ),
    "a.php": ("<?php\nfunction f() {}\nclass A { const C = 1; function m() {} }", "f A A.C A.m"),
    "a.lua": (
        "local function f() end\nfunction M.g() end\nfunction M:h() end\nM.k = function() end",
        "f M.g M.h M.k",
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("windows", [False, True])
def test_each_language_gives_its_definitions(name, windows):
    source, expected = SAMPLES[name]
    data = ("\ufeff" + source.replace("\n", "\r\n") if windows else source).encode()
    assert [f"{d.container}.{d.name}".lstrip(".") for d in definitions(name, data)] == expected.split()


def test_a_definition_has_its_lines_and_whole_signature():
    source = b"# \xff\nclass A:\n    def m(self,\n          x) -> int:\n        # why\n        return x\n"
    assert definitions("A.PY", source)[1] == Definition("m", "method", 3, 6, "A", "def m(self, x) -> int")


def test_a_syntax_error_hides_no_other_definition():
    assert "good" in [d.name for d in definitions("a.py", b"def good(): pass\ndef broken(:\n")]


def test_other_languages_have_none():
    assert not supports("notes.txt")
    assert definitions("notes.txt", b"def f(): pass") == []
