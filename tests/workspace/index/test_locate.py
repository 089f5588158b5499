import pytest

from server.core.tokens import estimate
from server.workspace.index import Located
from tools.drivers.commands import git

TOTAL = "Cart.total_price rounds the price wrongly"


def shown(found):
    return "\n".join(excerpt.text for excerpt in found.excerpts)


async def test_gives_the_whole_definition_and_the_test_to_extend(shop):
    await shop.update()
    found = await shop.index.locate(TOTAL)
    assert found.files[0] == "shop/cart.py"
    assert "    # Rounds to cents.\n    @property\n    def total_price(self):\n        return round" in shown(
        found
    )
    assert "def test_total_price" in shown(found)
    for excerpt in found.excerpts:
        lines = found.texts[excerpt.path].split("\n")
        assert excerpt.text == "\n".join(lines[excerpt.start_line - 1 : excerpt.end_line])


@pytest.mark.parametrize(
    "prompt",
    [
        'It crashes with "the quantity must be positive"',
        'Crash\n  File "C:\\work\\shop\\cart.py", line 7, in x',
        "Reject more in shop.cart",
    ],
)
async def test_follows_messages_tracebacks_and_modules(shop, prompt):
    await shop.update()
    assert (await shop.index.locate(prompt)).files[0] == "shop/cart.py"


@pytest.mark.parametrize(
    "prompt", ["", " \n", "thanks!", "how are you today", "\ud800 \0", "?" * 100_000], ids=range(6)
)
async def test_small_talk_gets_nothing(shop, prompt):
    await shop.update()
    assert (await shop.index.locate(prompt))[:3] == Located()[:3]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.js", "function parseInvoice(x) {\n  return x\n}"),
        ("a.ts", "function parseInvoice(x: string) {\n  return x\n}"),
        ("a.go", "func parseInvoice(x int) int {\n\treturn x\n}"),
        ("a.rs", "#[inline]\nfn parseInvoice(x: u8) -> u8 {\n    x\n}"),
        ("a.java", "class A {\n  int parseInvoice(int x) {\n    return x;\n  }\n}"),
        ("a.c", "int parseInvoice(int x) {\n  return x;\n}"),
        ("a.cpp", "int A::parseInvoice(int x) {\n  return x;\n}"),
        ("a.cs", "class A {\n  int parseInvoice(int x) {\n    return x;\n  }\n}"),
        ("a.rb", "def parseInvoice(x)\n  x\nend"),
        ("a.php", "<?php\nfunction parseInvoice($x) {\n  return $x;\n}"),
        ("a.lua", "function parseInvoice(x)\n  return x\nend"),
        ("a.kt", "fun parseInvoice(x: Int): Int {\n  return x\n}"),
    ],
)
async def test_serves_every_language(shop, name, source):
    shop.write({name: f"{source}\n"})
    await shop.update()
    found = await shop.index.locate("parseInvoice drops the invoice date")
    assert found.files[0] == name
    assert source[source.index("parseInvoice") :].removesuffix("\n}") in shown(found)


async def test_cuts_files_as_they_are_now(shop):
    await shop.update()
    moved = "\r\n" * 40 + (shop.root / "shop/cart.py").read_text().replace("\n", "\r\n")
    shop.write({"shop/cart.py": b"\xef\xbb\xbf# caf\xe9" + moved.encode()})
    (shop.root / "tests/test_cart.py").unlink()
    found = await shop.index.locate(TOTAL)
    assert found.texts["shop/cart.py"] == f"# caf\udce9{moved}"
    assert [e.end_line for e in found.excerpts if "def total_price" in e.text] == [53]
    assert "\r" not in shown(found) and "tests/test_cart.py" not in found.files


async def test_an_unsaved_buffer_is_ranked_and_cut(shop):
    await shop.update()
    buffer = "def refund_voucher(code):\n    return VOUCHERS.pop(code)\n"
    unsaved = {"shop/rates.py": buffer, ".env": "refund_voucher=1\n"}
    found = await shop.index.locate("refund_voucher fails for an unknown code", unsaved=unsaved)
    assert found.files[0] == "shop/rates.py"
    assert found.texts["shop/rates.py"] == buffer and ".env" not in found.files


@pytest.mark.parametrize("anchor", [("shop/login.py", "check_password"), ("", "check_password()")])
async def test_shows_what_an_anchor_points_to(shop, anchor):
    await shop.update()
    assert "check_password" not in shown(await shop.index.locate(TOTAL))
    found = await shop.index.locate(TOTAL, anchors=[("gone.py", "x"), ("../x", ""), anchor])
    assert "def check_password" in shown(found)


async def test_every_anchor_gets_the_lines_that_an_edit_needs(shop):
    rows = [f"rule{n}" for n in range(300)]
    rows[150] = "postal code"
    shop.write({
        "rules.js": "const RULES = {\n" + "".join(f"  '{row}': /a+/,\n" for row in rows) + "}\n\nrun()\n",
        "README.md": "".join(f"| {row} | {'Checks a value. ' * 30}|\n" for row in rows),
        "rules.test.js": "".join(f"it('validates {row}', () => {{\n  check()\n}})\n" for row in rows),
        "stubs.pyi": "import typing\n" + "".join(f"def f{n}(x: int) -> int: ...\n" for n in range(300)),
    })  # fmt: skip
    await shop.update()
    anchors = [("rules.js", "RULES"), ("README.md", ""), ("rules.test.js", ""), ("stubs.pyi", "")]
    found = await shop.index.locate("Add Colombia", anchors=anchors, guide="For a postal code", budget=1_500)
    for wanted in ("const RULES", "'postal code': ", "'rule299': /a+/,\n}", "validates postal code"):
        assert wanted in shown(found)
    for wanted in (f"| postal code | {'Checks a value. ' * 30}|", "import typing", "def f299"):
        assert wanted in shown(found)


async def test_the_open_file_settles_a_tie(shop):
    twins = ["east/depot.py", "west/depot.py"]
    shop.write(dict.fromkeys(twins, "def restock_shelf(shelf):\n    shelf.fill()\n"))
    await shop.update()
    for name in twins:
        assert (await shop.index.locate("fix restock_shelf", open_file=name)).files[0] == name


@pytest.mark.parametrize("budget", [0, 150, 600])
async def test_keeps_to_the_budget(shop, budget):
    shop.write(
        {"tax.py": "".join(f"def tax_rate_{n}(price):\n    return price * {n}\n\n\n" for n in range(200))}
    )
    await shop.update()
    found = await shop.index.locate("The tax rate in tax.py is wrong for a zero price", budget=budget)
    printed = [f"{e.path}:{e.start_line}-{e.end_line} {e.symbol}" for e in found.excerpts]
    printed += [f"{n}\t{s}" for e in found.excerpts for n, s in enumerate(e.text.split("\n"), e.start_line)]
    assert budget / 3 <= estimate("\n".join(printed)) <= budget


async def test_gives_less_when_many_files_fit_equally(shop):
    source = "".join(f"def restock_{n}(shelf):\n    shelf.fill({n})\n\n\n" for n in range(20))
    request, sizes = "Restocking a shelf overfills it, in shelf.fill()", []
    for copies in (1, 20):
        shop.write({f"depot{n}.py": source for n in range(copies)})
        await shop.update()
        sizes.append(len(shown(await shop.index.locate(request, budget=400))))
    assert sizes[0] > 2 * sizes[1]


async def test_never_shows_ignored_files_secrets_or_what_a_link_leads_to(shop, tmp_path):
    text = "def total_price(cart):\n    return 'hidden price'\n"
    token = "ghp_" + "Zx8Kq2Lm9Rt4Vw7Yb1Nc5Hd3Jf6Gs0PaUeXi"
    shop.write(dict.fromkeys(["built.py", ".env", "secrets.yaml", ".aws/cart.py", "later.py"], text))
    shop.write({"pay.py": f"def total_price(cart):\n    return ask('{token}')\n", ".gitignore": "built.py\n"})
    shop.commit("Add the settings", {".gitignore": "built.py\nlater.py\n"})
    shop.write({".gitignore": "built.py\n"})
    (tmp_path / "outside.py").write_text(text)
    await shop.update()
    shop.write({".gitignore": "built.py\nlater.py\n"})
    await shop.update()
    (shop.root / "shop/cart.py").unlink()
    (shop.root / "shop/cart.py").symlink_to(tmp_path / "outside.py")
    found = await shop.index.locate(TOTAL, anchors=[("built.py", "total_price"), (".env", "total_price")])
    assert "pay.py" in found.files and not {"built.py", ".env", "later.py"} & set(found.files)
    assert "hidden" not in shown(found) and token not in shown(found)
    assert not any(name in shop.file.read_bytes() for name in (b"built.py", b"later.py", b"secrets.yaml"))


async def test_uses_the_history_up_to_head(shop):
    shop.commit("Support the Swiss franc", {"shop/rates.py": "def convert(amount):\n    return amount\n"})
    await shop.update()
    assert (await shop.index.locate("Support the Swiss franc fully")).files[0] == "shop/rates.py"
    git(shop.root, "reset", "-q", "--hard", "HEAD~")
    await shop.update()
    assert not (await shop.index.locate("Support the Swiss franc fully")).files


async def test_learns_from_sessions_and_forgets_them(shop, open_project):
    await shop.update()
    await shop.index.remember("first", "Let customers pay in Danish crowns", ["shop/rates.py", ".env"])
    similar = "Let customers pay in Swedish crowns"
    assert (await shop.index.locate(similar)).files[0] == "shop/rates.py"
    subfolder = open_project(shop.root / "shop")
    await subfolder.update()
    assert (await subfolder.index.locate(similar)).files[0] == "rates.py"
    await shop.index.forget("first")
    assert not (await shop.index.locate(similar)).files
    assert not any(b"rates.py" in file.read_bytes() for file in shop.places.private.glob("requests.db*"))


async def test_a_skills_files_are_shown_where_earlier_changes_of_its_kind_went(shop):
    def version(names):
        old = [f"old{number}" for number in range(150)]
        listed = "".join(f"    '{name}',\n" for name in [*old[:75], *names, *old[75:]])
        defined = "".join(f"\n\ndef {name}():\n    return '{name}'\n" for name in [*old, *names])
        rows = "".join(f"- {name}\n" for name in [*old[:40], *names, *old[40:]])
        return {"units.py": f"import math\n\n__all__ = [\n{listed}]\n{defined}", "UNITS.md": rows}

    for names in ([], ["furlong"]):
        shop.commit("Add a unit", version(names))
    shop.commit("Tidy", {"units.py": version(["furlong"])["units.py"] + "\n\nLAST = 1\n"})
    await shop.update()
    found = await shop.index.locate("Add parsec", anchors=[("units.py", ""), ("UNITS.md", "")], budget=1_000)
    for text in ("    'furlong',", "- furlong", "LAST = 1", "import math"):
        assert text in shown(found)


async def test_lists_are_shown_beside_a_new_name_and_docs_at_the_skills_symbols(shop):
    names = [f"{letter}_unit{number}" for letter in "abcdefgh" for number in range(10, 40)]
    listed = "".join(f"    '{name}',\n" for name in names)
    defined = "".join(f"\n\ndef {name}():\n    return 1\n" for name in names)
    rows = "".join(f"- `{name}`\n" for name in reversed(names))
    shop.write({"units.py": f"__all__ = [\n{listed}]\n{defined}", "UNITS.md": rows})
    await shop.update()
    anchors = [("units.py", "c_unit20"), ("units.py", "f_unit20"), ("UNITS.md", "")]
    found = shown(await shop.index.locate("Add ell(x)", anchors=anchors, budget=1_000))
    assert "    'e_unit39',\n    'f_unit10'," in found and "- `c_unit20`" in found and "- `f_unit20`" in found


async def test_the_end_is_shown_if_most_changes_were_appended_although_the_last_was_not(shop):
    def version(names):
        return {
            "units.py": "".join(f"def {name}():\n    return '{name}'\n\n\n" for name in names),
            "UNITS.md": "".join(f"- {name}\n" for name in names),
        }

    old = [f"old{number}" for number in range(150)]
    for names in (old, [*old, "rod"], [*old, "rod", "chain"], [*old[:70], "ell", *old[70:], "rod", "chain"]):
        shop.commit("Add a unit", version(names))
    await shop.update()
    found = await shop.index.locate("Add parsec", anchors=[("units.py", ""), ("UNITS.md", "")], budget=300)
    assert "- chain" in shown(found) and "- ell" not in shown(found)


async def test_a_definition_that_the_request_takes_as_its_model_is_shown(shop):
    names = [f"unit{number}" for number in range(200)]
    names[90] = "furlong"
    shop.write({"units.py": "".join(f"def {name}():\n    return '{name}'\n\n\n" for name in names)})
    await shop.update()
    request = "Cart.add_item in shop/cart.py needs a unit for its quantity. Make one much like furlong."
    found = await shop.index.locate(request, anchors=[("units.py", "unit3")], budget=400)
    assert "def furlong():\n    return 'furlong'" in shown(found)


async def test_the_test_to_extend_is_the_one_named_after_the_requests_subject(shop):
    cases = {f"Other{number}Tests": "test_negative_size_is_wrong" for number in range(60)}
    cases = {**dict([*cases.items()][:30]), "SlicedTests": "test_even", **cases}
    tests = "".join(
        f"class {name}:\n    def {case}(self):\n        pass\n\n\n" for name, case in cases.items()
    )
    shop.write({"cutting.py": "def sliced(items, size):\n    return items\n", "tests/test_cutting.py": tests})
    await shop.update()
    found = await shop.index.locate("sliced('abc', -1) is wrong for a negative size", budget=600)
    assert found.subject == "sliced" and "class SlicedTests" in shown(found)


async def test_a_key_of_the_request_is_found_in_the_table_that_earlier_changes_extended(shop):
    def version(added):
        def table(name, keys):
            rows = "".join(f"    dict(\n        key='{k}',\n        ok='{name} {k}',\n    ),\n" for k in keys)
            return f"{name.upper()} = [\n{rows}]\n"

        keys = [f"aa-{number}" for number in range(60)]
        return {
            "phones.py": "".join(f"RULES['{key}'] = 1\n" for key in [*keys, *added]),
            "tests/test_all.py": table("letters", keys) + table("phones", [*keys[:50], *added, *keys[50:]]),
        }

    for added in ([], ["bb-1"]):
        shop.commit("Add a locale", version(added))
    await shop.update()
    anchors = [("phones.py", ""), ("tests/test_all.py", "")]
    found = shown(await shop.index.locate("Tighten aa-20", anchors=anchors, budget=600))
    assert "ok='phones aa-20'" in found and "letters aa-20" not in found
