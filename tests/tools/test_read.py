import os

import pytest
from PIL import Image


async def test_a_file_is_read_as_it_is(agent, project):
    (project / "a.py").write_text("one\ntwo\n")
    result = await agent.call("read", path=str(project / "a.py"))
    assert (result.trace.kind, result.trace.subject, result.trace.outcome) == ("read", "a.py", "2 lines")
    assert agent.server.requests[-1].last == "one\ntwo\n"


async def test_a_path_from_the_root_with_a_leading_slash_is_found(agent, project):
    (project / "shop-notes.txt").write_text("inside\n")
    assert (await agent.call("read", path="/shop-notes.txt")).text == "inside\n"


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "latin-1"])
async def test_any_encoding_reads_the_same(agent, project, codec):
    text = "Le café est très chaud, à côté de la fenêtre.\nVoilà déjà l'été.\n"
    (project / "a.txt").write_bytes(text.replace("\n", "\r\n").encode(codec))
    guess = "\n[Not UTF-8 at line 1; read as cp1252, which is a guess]" * (codec == "latin-1")
    assert (await agent.call("read", path="a.txt")).text == text + guess


async def test_pages_follow_one_another_with_nothing_lost(start, project):
    agent = await start(window=32_000)
    lines = [f"line {number} {'x' * 30}" for number in range(1, 601)]
    (project / "long.txt").write_text("\n".join(lines))
    read = []
    while len(read) < len(lines):
        *page, footer = (await agent.call("read", path="long.txt", offset=len(read) + 1)).text.split("\n")
        read += filter(None, page)
        assert len(read) == 600 or footer.endswith(f"offset={len(read) + 1}]")
    assert read == lines and len(agent.results) > 1


async def test_offset_and_limit_choose_lines(agent, project):
    (project / "a").write_text("1\n2\n3\n4\n")
    middle, end, past = await agent.turn(*(("read", {"path": "a", "offset": n, "limit": 2}) for n in (2, -1, 9)))
    assert middle.text.startswith("2\n3\n\n[lines 2-3 of 4") and end.text.startswith("4\n")
    assert past.error and "4 lines" in past.text


async def test_an_image_reaches_the_model(agent, project):
    Image.new("RGB", (30, 20)).save(project / "shot.png")
    assert (await agent.call("read", path="shot.png")).trace.outcome == "30x20"
    assert any(turn.images for turn in agent.server.requests[-1].turns)


async def test_what_is_no_text_is_refused_by_its_kind(start, project):
    agent = await start("full")
    os.mkfifo(project / "pipe")
    (project / "data.bin").write_bytes(bytes(range(256)) * 9)
    (project / "Main.py").touch()
    (project / "loop").symlink_to("loop")
    causes = {"pipe": "a pipe", "/dev/null": "a device", "data.bin": "binary", "mian.py": "Main.py?", "a\0": "`path`"}
    causes |= {"loop": "symbolic links", "x" * 300: "too long"}
    results = await agent.turn(*(("read", {"path": path}) for path in causes))
    for result, cause in zip(results, causes.values(), strict=True):
        assert result.error and cause in result.text and "Error" not in result.text


async def test_a_folder_is_listed(agent, project):
    (project / "src/pkg").mkdir(parents=True)
    (project / "src/a.py").touch()
    assert (await agent.call("read", path="src")).text.endswith("a.py\npkg/")


async def test_from_a_subfolder_a_path_may_start_at_the_root(start, project, git):
    (project / "src").mkdir()
    (project / "src/a.py").write_text("a")
    (project / "top.py").write_text("top")
    agent = await start(folder=project / "src")
    results = await agent.turn(*(("read", {"path": path}) for path in ("a.py", "src/a.py", "top.py")))
    assert [result.text for result in results] == ["a", "a", "top"]
