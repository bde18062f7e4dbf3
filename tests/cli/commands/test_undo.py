from tests.cli.running import talos


def test_a_run_is_shown_undone_and_redone_from_the_shell(server, project):
    server.reply("", calls=[("write", {"path": "f", "content": "one\n"})])
    talos("-p", "make f")
    assert talos("diff").stdout == "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+one\n"
    message = talos("undo", "--list").stdout.splitlines()[-1].split()[0]
    (project / "f").write_text("mine\n")
    assert "--conflicts keep" in talos("undo", message, code=1).stderr
    talos("undo", message, "--conflicts", "overwrite")
    assert not (project / "f").exists()
    talos("undo", "--redo")
    assert (project / "f").read_text() == "mine\n"
