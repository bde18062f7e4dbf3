import os
import sys

import pytest

from talos.workspace.masking import MASK

FRENCH = "Le café est très chaud, à côté de la fenêtre, déjà l'été.\n"
JAPANESE = "これは日本語のテキストです。文字コードを確認します。\n" * 3


@pytest.mark.parametrize(
    ("data", "codec"),
    [
        (b"a\r\nold\r\nb\r\n", "ascii"),
        (b"a\r\nold\nb\rc\r\n", "ascii"),
        (b"a\nold", "ascii"),
        (b"\xef\xbb\xbfold\n", "ascii"),
        ((FRENCH + "old\n").encode("latin-1"), "ascii"),
        (JAPANESE.encode("shift_jis") + b"\x87\x90\nold\n", "ascii"),
        ("\ufeffcafé\r\nold\r\n".encode("utf-16-le"), "utf-16-le"),
        ("\ufeffcafé\nold\n".encode("utf-16-be"), "utf-16-be"),
        (FRENCH.encode() * 5 + b"\xff\nold\n", "ascii"),
    ],
    ids=["crlf", "mixed", "no-newline", "bom", "latin-1", "shift-jis", "utf-16-le", "utf-16-be", "stray-byte"],
)
async def test_every_other_byte_stays(agent, project, data, codec):
    (project / "f").write_bytes(data)
    assert (await agent.call("edit", path="f", old="old", new="newer")).trace.outcome == "+1 -1"
    assert (project / "f").read_bytes() == data.replace("old".encode(codec), "newer".encode(codec))


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\n"),
        (b"a\r\nb\r\n", "b", "b\nc", b"a\r\nb\r\nc\r\n"),
        (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
        (b"a\nb\r\nc\nd\r\n", "a\nb\nc\nd\n", "a\nc\nd\n", b"a\nc\nd\r\n"),
        (b"a\r\nb\nc\r\n", "a\nb\nc\n", "a\nB\nc\n", b"a\r\nB\nc\r\n"),
    ],
)
async def test_lines_sent_with_lf_take_the_files_own_endings(agent, project, before, old, new, after):
    (project / "f").write_bytes(before)
    await agent.call("edit", path="f", old=old, new=new)
    assert (project / "f").read_bytes() == after


async def test_the_mode_and_a_link_stay(agent, project):
    (project / "run.sh").write_text("echo old\n")
    (project / "run.sh").chmod(0o755)
    (project / "link").symlink_to("run.sh")
    result = await agent.call("edit", path="link", old="old", new="new")
    assert (project / "link").is_symlink() and (project / "run.sh").stat().st_mode & 0o777 == 0o755
    assert result.trace.detail == "--- a/run.sh\n+++ b/run.sh\n@@ -1 +1 @@\n-echo old\n+echo new\n"


@pytest.mark.parametrize(
    ("old", "cause", "quoted"),
    [
        ("all:\n    cc main.c", "tabs where you sent spaces", "all:\n\tcc main.c"),
        ("4: clean:", "line numbers", "clean:"),
        ("all:\\n\\tcc main.c", "backslash", "all:\n\tcc main.c"),
        ("clean:\n\trm -rf main.out", "closest", "clean:\n\trm -f main.o"),
    ],
)
async def test_a_miss_quotes_text_that_then_matches(agent, project, old, cause, quoted):
    (project / "Makefile").write_text("all:\n\tcc main.c\n\nclean:\n\trm -f main.o\n")
    miss = await agent.call("edit", path="Makefile", old=old, new="x")
    assert miss.error and cause in miss.text and miss.text.endswith(f":\n{quoted}")
    assert not (await agent.call("edit", path="Makefile", old=quoted, new="x")).error


async def test_text_that_matches_twice_needs_more_context_or_all(agent, project):
    (project / "f").write_text("x = 1\ny\nx = 1\n")
    assert "2 times in f, at lines 1, 3" in (await agent.call("edit", path="f", old="x = 1", new="z")).text
    await agent.call("edit", path="f", old="x = 1", new="z", all=True)
    assert (project / "f").read_text() == "z\ny\nz\n"


async def test_a_character_that_the_encoding_lacks_is_refused(agent, project):
    (project / "f").write_bytes(FRENCH.encode("latin-1"))
    assert "has no '日'" in (await agent.call("edit", path="f", old="chaud", new="日")).text
    assert (project / "f").read_bytes() == FRENCH.encode("latin-1")


@pytest.mark.parametrize("call", [("edit", {"old": "one", "new": "1"}), ("write", {"content": "1\n"})])
async def test_the_users_change_since_the_read_stops_it(agent, project, call):
    (project / "f").write_text("one\n")
    await agent.call("read", path="f")
    (project / "f").write_text("one\nmine\n")
    assert "has changed" in (await agent.call(call[0], path="f", **call[1])).text
    assert (project / "f").read_text() == "one\nmine\n"
    await agent.call("read", path="f")
    assert not (await agent.call(call[0], path="f", **call[1])).error


async def test_a_change_while_the_prompt_is_open_stops_it(start, project):
    agent = await start("ask")
    (project / "f").write_text("one\n")
    agent.answers = [lambda: (project / "f").write_text("one\nmine\n") and "once"]
    assert "has changed" in (await agent.call("edit", path="f", old="one", new="1")).text
    assert (project / "f").read_text() == "one\nmine\n"


async def test_after_its_own_formatter_the_model_may_edit_but_not_overwrite(start, project):
    agent = await start("full")
    await agent.call("write", path="f", content="one\n")
    await agent.shell("echo two >> f")
    assert (await agent.call("write", path="f", content="")).error
    await agent.call("edit", path="f", old="one", new="1")
    assert (project / "f").read_text() == "1\ntwo\n"


async def test_write_makes_folders_but_replaces_no_unread_file(agent, project):
    (project / "mine").write_text("mine")
    made, refused = await agent.turn(*(("write", {"path": path, "content": "x\n"}) for path in ("a/b/c", "mine")))
    assert (project / "a/b/c").read_text() == "x\n" and made.trace.outcome == "+1 -0"
    assert (project / "mine").read_text() == "mine" and "Read it first" in refused.text


async def test_write_keeps_the_encoding_and_line_ends(agent, project):
    (project / "f").write_bytes("a\r\n".encode("utf-16"))
    await agent.turn(("read", {"path": "f"}), ("write", {"path": "f", "content": "é\nb\n"}))
    assert (project / "f").read_bytes() == "é\r\nb\r\n".encode("utf-16")


async def test_a_mask_is_never_written_over_the_secret(start, project):
    (project / ".env").write_text("TOKEN=hunter2-hunter2\n")
    (project / "f").write_text("token = 'hunter2-hunter2'\n")
    agent = await start()
    text = (await agent.call("read", path="f")).text
    assert MASK in text and (await agent.call("write", path="f", content=text + "more\n")).error
    assert (project / "f").read_text() == "token = 'hunter2-hunter2'\n"


async def test_a_file_is_replaced_only_once_every_page_is_read(agent, project):
    (project / "a.txt").write_text("line\n" * 30)
    await agent.turn(("read", {"path": "a.txt", "limit": 10}), ("read", {"path": "a.txt", "offset": 21}))
    assert "from line 11 on" in (await agent.call("write", path="a.txt", content="new")).text
    assert (project / "a.txt").read_text() == "line\n" * 30
    await agent.call("read", path="a.txt", offset=8, limit=13)
    assert not (await agent.call("write", path="a.txt", content="new")).error


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system takes no such names")
async def test_a_name_with_invalid_bytes_or_loose_accents_is_reached_as_the_model_sees_it(agent, project):
    path = project / os.fsdecode(b"d\xe9j\xe0 vu") / "cafe\u0301.txt"
    path.parent.mkdir()
    path.write_text("old")
    assert not (await agent.call("edit", path="d\ufffdj\ufffd vu/caf\u00e9.txt", old="old", new="new")).error
    await agent.call("write", path="d\ufffdj\ufffd vu/b.txt", content="b")
    assert path.read_text() == "new" and path.with_name("b.txt").exists()
