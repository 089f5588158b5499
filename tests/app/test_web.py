import gzip
import re
import threading

import pytest

from server.agent.tools import web
from tests.support.web import serving
from tools.scripted.model import Say

HTML = {"Content-Type": "text/html"}
PAGE = """<meta charset="latin-1"><script>track()</script><nav>Menu</nav><h1>Café</h1>
<p>See <a href="../api">snake_case</a>.</p><pre>x = 1</pre>""".encode("latin-1")


@pytest.fixture
def site(desk):
    desk.configure(web_fetch=True, approval="auto")
    pages, over = {}, threading.Event()

    def answer(request):
        if request.path == "/stall":
            over.wait()
        return pages.get(request.path, (404, {}, b""))

    with serving(answer) as url:
        yield url, pages
        over.set()


async def fetch(desk, *urls):
    return await desk.call(*[("web_fetch", {"url": url}) for url in urls])


async def test_a_page_comes_as_markdown_after_one_yes_for_its_host(desk, site):
    url, pages = site
    pages["/docs/a"] = 200, HTML, PAGE
    pages["/b"] = 200, {"Content-Type": "application/json", "Content-Encoding": "gzip"}, gzip.compress(b"[1]")
    pages["/deep"] = 200, HTML, b"<div>" * 2_000 + b"bottom"
    page, data, deep = await fetch(desk, f"{url}/docs/a", f"{url}/b", f"{url}/deep")
    assert page.endswith(f"]\n# Café\n\nSee [snake_case]({url}/api).\n\n```\nx = 1\n```")
    assert data.endswith("\n[1]") and deep.endswith("bottom")
    assert [(q.kind, q.subject) for q in desk.questions] == [("fetch", url.removeprefix("http://"))]
    assert await desk.proof() == []


@pytest.mark.parametrize("decision", ["once", "reject"])
async def test_a_redirect_to_another_host_asks_again(desk, site, decision):
    url, pages = site
    visits = []
    with serving(lambda request: visits.append(request.path) or (200, HTML, b"Arrived")) as other:
        pages["/"] = 302, {"Location": f"{other}/there"}, b""
        desk.decide = lambda question: decision if question.detail.startswith(f"{other}/") else "once"
        (result,) = await fetch(desk, url)
    assert len(desk.questions) == 2
    assert (visits, "Arrived" in result) == ((["/there"], True) if decision == "once" else ([], False))


async def test_what_is_refused_says_why(desk, site, workspace):
    url, pages = site
    too_much = b"a" * (web.MOST_BYTES + 1)
    pages |= {
        "/large": (200, HTML, too_much),
        "/packed": (200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(too_much)),
        "/loop": (301, {"Location": "/loop"}, b""),
        "/file": (301, {"Location": (workspace / "calc.py").as_uri()}, b""),
        "/image": (200, {"Content-Type": "image/png"}, b"x"),
        "/sheet": (200, {"Content-Type": "application/vnd.openxmlformats-officedocument.sheet"}, b"PK"),
        "/coded": (200, {"Content-Type": "text/plain; charset=hex"}, b"x"),
    }
    causes = {
        f"{url}/large": "larger than 5 MB",
        f"{url}/packed": "larger than 5 MB",
        f"{url}/loop": "redirects more than 5",
        f"{url}/file": "Only http",
        f"{url}/image": "not text",
        f"{url}/sheet": "not text",
        f"{url}/coded": "cannot be fetched",
        "http://127.0.0.1:99999": "not a port",
        f"{url}/nothing": "status 404",
        url.replace("//", "//name:word@"): "user name",
        "calc.py": "Only http",
        "http://[": "cannot be fetched",
    }
    for cause, result in zip(causes.values(), await fetch(desk, *causes), strict=True):
        assert cause in result


async def test_a_silent_server_runs_out_of_time(desk, site, monkeypatch):
    monkeypatch.setattr(web, "MOST_SECONDS", 0.1)
    assert "took more than" in (await fetch(desk, f"{site[0]}/stall"))[0]


async def test_a_long_page_is_read_in_parts_from_one_download(desk, site):
    url, pages = site
    text = " ".join(map(str, range(20_000)))
    pages["/"] = 200, {"Content-Type": "text/plain"}, text.encode()

    def read_on(seen):
        if not seen.results:
            return Say(calls=[("web_fetch", {"url": url})])
        pages.clear()
        more = re.search(r"offset (\d+)\]$", seen.results[-1])
        return Say(calls=[("web_fetch", {"url": url, "offset": more[1]})]) if more else Say("Read.")

    desk.model.script = read_on
    results = (await desk.ask()).results
    assert len(results) > 1 and "".join(result.split("\n")[1] for result in results) == text
