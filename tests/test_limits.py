"""Input past each limit of docs/limits.md is refused by name, within a cap on memory and on processor time."""

import os
import re
import resource
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import pytest

from talos.core.errors import TalosError
from talos.core.messages import Attachment
from talos.tools.mcp.server import Server
from talos.workspace.commands import fill
from tests.cli.running import TALOS, environment
from tests.documents import samples
from tests.tools.mcp.servers import stand_in

MANUAL = (Path(__file__).parents[1] / "docs/limits.md").read_text()
MEGABYTES, SECONDS = 500, 10
HUGE = "word " * 4_000_000


@pytest.fixture(autouse=True)
def capped():
    """Processor time, which a busy machine does not stretch. Memory is capped where /proc tells what is in use."""
    before, status = resource.getrlimit(resource.RLIMIT_DATA), Path("/proc/self/status")
    if status.exists():
        used = int(re.search(r"VmData:\s*(\d+)", status.read_text())[1]) * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (used + MEGABYTES * 10**6, before[1]))
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail(f"It took more than {SECONDS} s."))
    signal.setitimer(signal.ITIMER_PROF, SECONDS)
    yield
    signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, handler)
    resource.setrlimit(resource.RLIMIT_DATA, before)


def names_the_limit(message, figure):
    return figure in message and figure.split()[0] in MANUAL and len(message) < 1_000


def save(name, data=None):
    """Without data, a file of 100 GB that takes no room on the disk."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    with Path(name).open("wb") as file:
        file.truncate(10**11) if data is None else file.write(data if isinstance(data, bytes) else data.encode())
    return name


def vast_png():
    head = b"IHDR" + struct.pack(">II", 100_000, 100_000) + samples.image()[24:29]
    return samples.image()[:12] + head + struct.pack(">I", zlib.crc32(head)) + samples.image()[33:]


def heavy_image(number):
    return Attachment(f"{number}.png", media_type="image/png", data=bytes(3_000_000), width=9, height=9)


def long_pdf():
    """Its tree of pages names one page 5,001 times."""
    from pypdf import PdfWriter

    writer = PdfWriter()
    writer.add_blank_page(9, 9)
    writer.root_object["/Pages"]["/Kids"].extend(list(writer.root_object["/Pages"]["/Kids"]) * 5_000)
    writer.write("a.pdf")
    return "a.pdf"


async def fill_command(template, arguments):
    fill(template, arguments)


async def rename(chat):
    await chat.ask("Hello")
    await chat.chats.rename(chat.id, "word " * 1_000)


BY_THE_USER = {
    "message": (lambda chat: chat.send(HUGE), "window"),
    "facts": (lambda chat: chat.facts.add(HUGE), "tokens, the limit"),
    "edited summary": (lambda chat: chat.versions.edit(1, HUGE), "tokens in this window"),
    "handoff": (lambda chat: chat.handoff(HUGE), "tokens in this window"),
    "title": (rename, "80 characters"),
    "attachments": (lambda chat: chat.send("See", [save(f"{n}.txt", "a") for n in range(500)]), "10 attachments"),
    "attachment": (lambda chat: chat.send("See", [save("a.txt", HUGE)]), "200,000 characters"),
    "Latin-1 attachment": (lambda chat: chat.send("See", [save("a.txt", b"caf\xe9 " * 9_000_000)]), "200,000"),
    "attached file": (lambda chat: chat.send("See", [save("a.txt")]), "50,000,000"),
    "images": (lambda chat: chat.send("See", [heavy_image(n) for n in range(5)]), "14,000,000 bytes"),
    "pixels": (lambda chat: chat.send("See", [save("a.png", vast_png())]), "80,000,000 pixels"),
    "pages": (lambda chat: chat.send("See", [long_pdf()]), "5,000"),
    "document": (lambda chat: chat.library.add(save("a.txt")), "50,000,000"),
    "memory": (lambda chat: chat.memory.add(HUGE), "4,000"),
    "memory's name": (lambda chat: chat.memory.add("a", "n" * 10**6), "80 characters"),
    "query": (lambda chat: chat.library.search(HUGE), "1,000"),
    "query of chats": (lambda chat: chat.chats.search(HUGE), "1,000"),
    "command's arguments": (lambda _: fill_command("$1", HUGE), "100,000 characters"),
    "command's message": (lambda _: fill_command("$@" * 100_000, "x" * 100_000), "1,000,000 characters"),
}


@pytest.mark.parametrize("case", BY_THE_USER)
async def test_the_user_is_refused(server, open_chat, case):
    act, figure = BY_THE_USER[case]
    with pytest.raises(TalosError) as refusal:
        await act(await open_chat())
    assert names_the_limit(str(refusal.value), figure)
    assert len(server.requests) == (case == "title")


async def test_a_devices_endless_bytes_are_refused_unread(server, open_chat):
    with pytest.raises(TalosError, match="a device"):
        await (await open_chat()).send("See", ["/dev/zero"])


BY_THE_MODEL = {
    "read": ("read", {"path": "huge.txt"}, "50,000,000"),
    "edit": ("edit", {"path": "huge.txt", "old": "a", "new": "b"}, "50,000,000"),
    "path": ("read", {"path": "a/" * 5_000}, "4,096"),
    "pattern": ("search", {"pattern": "a" * 10_000}, "2,000 characters"),
    "globs": ("search", {"glob": "{a,b}" * 300}, "64 patterns"),
    "command": ("shell", {"command": "x" * 100_001}, "100,000 characters"),
    "plan": ("plan", {"steps": ["a"] * 5_000}, "50 steps"),
    "memory": ("remember", {"text": "a" * 10_000}, "4,000 characters"),
    "query": ("lookup", {"query": "a " * 5_000}, "1,000"),
}


@pytest.mark.parametrize("case", BY_THE_MODEL)
async def test_the_model_is_refused(agent, case):
    tool, arguments, figure = BY_THE_MODEL[case]
    save("huge.txt")
    [result] = await agent.turn((tool, arguments))
    assert result.error and names_the_limit(result.text, figure)


async def test_a_ninth_job_is_refused(start, monkeypatch):
    monkeypatch.setattr("talos.tools.shell.JOB_START_SECONDS", 0)
    agent = await start("full")
    results = await agent.turn(*[("shell", {"command": "sleep 60", "background": True})] * 9)
    assert [each.error for each in results] == [False] * 8 + [True] and names_the_limit(results[-1].text, "8 jobs")


async def test_a_folder_of_too_many_files_is_refused(open_chat, project):
    (project / "many").mkdir()
    for number in range(50_001):
        if number % 10_000:  # a link is much cheaper to make than a file
            os.link(f"many/{number - number % 10_000}", f"many/{number}")
        else:
            save(f"many/{number}", "a")
    with pytest.raises(TalosError) as refusal:
        await (await open_chat()).library.add("many")
    assert names_the_limit(str(refusal.value), "50,000 files")


async def test_a_server_that_lists_tools_without_end_is_refused(project):
    server = Server("crm", stand_in(project, "endless"), project)
    with pytest.raises(TalosError) as refusal:
        await server.listing()
    await server.close()
    assert names_the_limit(str(refusal.value), "5,000 tools")


IN_A_PROJECT = {
    "instructions": ("AGENTS.md", None, "5,000,000"),
    "instructions' cap": ("AGENTS.md", "A rule.\n" * 600_000, "24,000 bytes"),
    "servers": (".mcp.json", None, "1,000,000"),
    "nested servers": (".mcp.json", "[" * 900_000, "JSON"),
    "skill": (".talos/skills/a/SKILL.md", None, "500,000"),
    "header": (".talos/skills/a/SKILL.md", "---\n" + "a: b\n" * 90_000, "20,000 characters"),
    "settings": (".talos/config.toml", None, "1,000,000"),
    "nested settings": (".talos/config.toml", "a = " + "[" * 900_000, "nested"),
    "dotted settings": (".talos/config.toml", "a." * 400_000 + "a = 1", "nested"),
}


@pytest.mark.parametrize("case", IN_A_PROJECT)
async def test_a_projects_file_is_named(server, open_chat, case):
    name, data, figure = IN_A_PROJECT[case]
    save(name, data)
    try:
        [said] = (await open_chat()).warnings
    except TalosError as error:
        said = str(error)
    assert names_the_limit(said, figure) and Path(name).name in said


async def test_files_that_are_only_looked_at_are_passed_over(server, open_chat):
    for name in (".gitignore", ".env", ".npmrc", "Makefile", "package.json", "pyproject.toml"):
        save(name)
    server.reply("", calls=[("read", {"path": "."})])
    assert await (await open_chat()).ask("Hello") == "Done."
    assert "no test or lint command" in server.requests[0].system


def test_endless_piped_input_is_refused(project, server):
    with Path("/dev/zero").open() as endless:
        done = subprocess.run([TALOS, "-p", "Hello"], stdin=endless, capture_output=True, text=True, env=environment())
    assert done.returncode == 1 and names_the_limit(done.stderr, "10,000,000 bytes")
