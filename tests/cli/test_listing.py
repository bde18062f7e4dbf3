"""`talos library`, `talos memory` and `talos chats`, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

from talos.store.database import Database
from tests.store.seeding import seed


def talos(*arguments, code=0):
    command = [str(Path(sys.executable).with_name("talos")), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done.stderr if code else done.stdout


def test_documents_are_added_searched_read_and_removed(project):
    (project / "docs").mkdir()
    (project / "docs/a.md").write_text("The \x1b[31mretryPolicy waits.")
    (project / "docs/.env").write_text("KEY=1")
    assert talos("library", "add", "docs") == "1 document added, 1 left out as secret.\n"
    assert "--secret" in talos("library", "add", "docs/.env", code=1)
    assert talos("library", "search", "retry", "policy").endswith("docs/a.md     1  The retryPolicy waits.\n")
    assert talos("library", "read", 1) == "The retryPolicy waits.\n"
    assert talos("library", "remove", 1) == "Removed docs/a.md.\n"
    assert talos("library", "list", "--json") == "[]\n"


def test_memories_are_added_edited_groomed_and_restored(project, server):
    talos("memory", "add", "Deploy with make ship")
    talos("memory", "add", "--global", "--name", "tabs", "I prefer tabs")
    talos("memory", "edit", "tabs", "--name", "indent")
    server.reply('[{"remove": 1, "why": "it is gone"}]', purpose="memory")
    assert "- deploy-with-make-ship: Deploy with make ship" in talos("memory", "groom")
    talos("memory", "undo")
    listed = json.loads(talos("memory", "list", "--json"))
    assert [(each["name"], each["shared"]) for each in listed] == [("indent", True), ("deploy-with-make-ship", False)]


async def test_chats_are_searched_forked_exported_and_deleted_only_on_a_yes(project, home):
    db = Database(home / "talos/talos.db")
    await seed(db, project.with_name("gone"), "A question", "The pelican answer.")
    await db.close()
    assert "gone (gone)  A question  The pelican answer." in talos("chats", "search", "pelican", "--all")
    assert "--resume 2" in talos("chats", "fork", 1)
    assert "The pelican answer." in talos("chats", "export")
    assert "--yes" in talos("chats", "delete", 1, code=1)
    talos("chats", "delete", 1, "--yes")
    assert [each["title"] for each in json.loads(talos("chats", "list", "--all", "--json"))] == ["A question (fork)"]
