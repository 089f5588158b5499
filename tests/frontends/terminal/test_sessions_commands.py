import json

from tests.support.sessions import chat_line
from tools.drivers.commands import nightdesk


def test_import_search_show_and_delete(workspace, tmp_path):
    file = tmp_path / "in.jsonl"
    file.write_text(
        chat_line("a", "Pass --dry-run \x1b[2J first", "Done") + "oops\n" + chat_line("b", "Other")
    )
    done = nightdesk(tmp_path, "-C", workspace, "sessions", "import", "in.jsonl", status=1)
    assert "Imported 2 sessions, 3 messages." in done.stdout
    assert "line 2" in done.stderr

    def sessions(*arguments, **options):
        return nightdesk(workspace, "sessions", *arguments, **options).stdout

    (hit,) = json.loads(sessions("search", "--dry-run", "--json"))
    assert (hit["sessionId"], hit["messageId"]) == ("a", 1)
    for printed in (sessions("search", "dry", "run"), sessions("show", "a"), sessions("list")):
        assert "Pass --dry-run \\x1b[2J first" in printed
    sessions("delete", "a", status=1)
    sessions("delete", "a", "--yes")
    assert [info["sessionId"] for info in json.loads(sessions("list", "--json"))] == ["b"]
