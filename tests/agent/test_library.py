import asyncio
import os

import pytest

from talos.agent import library as module
from talos.core.errors import TalosError
from tests.documents.samples import image, pdf

LONG = "".join(f"Paragraph {number} of the manual.\n\n" for number in range(4_000))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


async def names(library, query=None):
    return [
        each.name for each in ([p.document for p in await library.search(query)] if query else await library.list())
    ]


@pytest.fixture
async def library(open_chat):
    return (await open_chat()).library


async def test_a_document_reaches_the_model_only_when_it_looks_it_up(project, server, open_chat):
    write(project, {"birds.pdf": pdf("Herons wade.", "The pelican holds 13 litres.")})
    chat = await open_chat()
    await chat.library.add("birds.pdf")
    server.reply(calls=[("lookup", {"query": "pelican"})])
    server.reply(calls=[("lookup", {"id": "d1.1"})])
    await chat.ask("How much does its bill hold?")
    first, second, third = server.of("chat")
    assert "litres" not in first.text
    assert "d1.2 birds.pdf, page 2 of 2: The pelican holds 13 litres." in second.last and "Herons" not in second.text
    assert "Herons wade." in third.last


async def test_a_long_text_is_paged_whole_and_outlives_its_file(project, library):
    write(project, {"manual.md": LONG})
    await library.add("manual.md")
    (project / "manual.md").unlink()
    [document] = await library.list()
    assert "".join([await library.read(document.id, page + 1) for page in range(document.pages)]) == LONG
    hit = (await library.search("paragraph 3777"))[0]
    assert "Paragraph 3777 " in (await library.read(document.id, hit.page))[hit.start : hit.start + 1_500]
    with pytest.raises(TalosError, match=f"last is page {document.pages}"):
        await library.read(document.id, 999)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_file_reads_the_same_however_it_was_saved(project, library, encoding):
    text = "Le café de l'hôtel est fermé à côté de la forêt.\nDéjà réservé pour l'été.\n"
    write(project, {"NOTE.TXT": text.replace("\n", "\r\n").encode(encoding)})
    await library.add("NOTE.TXT")
    assert await library.read(1) == text and await names(library, "cafe foret") == ["NOTE.TXT"]


async def test_a_folder_is_added_by_its_ignore_rules_with_progress_and_a_cause_for_each_skip(project, library):
    files = {".gitignore": "build/", "a.md": "alpha", "build/b.md": "beta", "sub/c.txt": "gamma", "d.bin": bytes(99)}
    write(project / "docs", files | {"e.pdf": pdf("x", password="p")})
    write(project, {"outside.txt": "private"})
    (project / "docs/f.txt").symlink_to("../outside.txt")
    (project / "docs/g.txt").symlink_to("nowhere")
    steps = []
    added = await library.add("docs", progress=lambda done, total, name: steps.append((done, total)))
    assert await names(library) == ["docs/.gitignore", "docs/a.md", "docs/sub/c.txt"]
    for cause, skip in zip(
        ["binary", "encrypted", "link out of the folder", "no such file"], added.skipped, strict=True
    ):
        assert cause in skip
    assert steps == [(done, 7) for done in range(8)] and added.summary == "3 documents added, 4 skipped."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pdf(""), "scanned"),
        (b"%PDF-1.4 junk", "broken"),
        (image(), "an image"),
        (" \n", "empty"),
        (None, "no such file"),
    ],
    ids=range(5),
)
async def test_a_file_that_cannot_be_read_is_refused_with_the_cause(project, library, content, cause):
    write(project, {} if content is None else {"file": content})
    with pytest.raises(TalosError, match=cause):
        await library.add("file")
    assert await library.list() == []


async def test_a_secret_file_enters_only_by_name_and_with_approval(project, library):
    write(project, {"docs/.env": "KEY=hunter2", "docs/.env.example": "KEY=example"})
    (project / "docs/notes.txt").symlink_to(".env")
    assert [path.name for path in (await library.add("docs", secrets=True)).secrets] == [".env", "notes.txt"]
    assert (await library.add("docs/.env")).secrets == (project / "docs/.env",)
    assert await names(library, "hunter2") == []
    await library.add("docs/.env", secrets=True)
    assert await names(library, "hunter2") == [".env"]


async def test_adding_again_replaces_only_what_changed_and_keeps_what_broke(project, library):
    write(project / "docs", {"a.md": "alpha", "b.md": "beta", "c.md": "gamma"})
    await library.add("docs")
    write(project / "docs", {"b.md": "pelican", "c.md": bytes(99)})
    assert (await library.add("docs")).summary == "1 document added, 1 unchanged, 1 skipped."
    assert [await names(library, word) for word in ("beta", "pelican", "gamma")] == [[], ["docs/b.md"], ["docs/c.md"]]


async def test_only_a_shared_document_is_seen_from_another_project(project, library, open_chat):
    write(project, {"own.md": "pelican", "all.md": "pelican", "../other/x": ""})
    await library.add("own.md")
    await library.add("all.md", shared=True)
    other = (await open_chat(folder=project.with_name("other"))).library
    assert await names(other) == await names(other, "pelican") == ["all.md"]
    with pytest.raises(TalosError, match="no document 1"):
        await other.remove(1)


async def test_documents_are_removed_by_id_name_or_folder(project, library):
    write(project / "docs", dict.fromkeys(["a.md", "b.md", "c.md", "old/d.md", "old/e.md"], "pelican"))
    await library.add("docs")
    for which in (1, "docs/b.md", project / "docs/old"):
        await library.remove(which)
    assert await names(library) == await names(library, "pelican") == ["docs/c.md"]
    assert (project / "docs/a.md").exists()


async def test_a_name_with_spaces_accents_and_invalid_bytes_works(project, library):
    write(project, {os.fsdecode(b"r\xc3\xa9sum\xc3\xa9 \xff.md"): "pelican"})
    await library.add(project)
    assert await names(library, "resume") == ["shop/résumé \ufffd.md"]
    assert (await library.add(project)).unchanged == 1


async def test_a_cancelled_add_keeps_whole_documents_and_can_go_on(project, library):
    write(project / "docs", {"a.md": "alpha", "b.md": LONG})
    adding = asyncio.ensure_future(library.add("docs", progress=lambda done, *_: done == 1 and adding.cancel()))
    await asyncio.wait([adding])
    assert await names(library) == ["docs/a.md"]
    assert (await library.add("docs")).summary == "1 document added, 1 unchanged."


async def test_a_folder_past_the_limit_is_refused_before_anything_is_added(project, library, monkeypatch):
    monkeypatch.setattr(module, "MAX_FILES", 2)
    write(project, dict.fromkeys("abc", "text"))
    with pytest.raises(TalosError, match="more than 2 files"):
        await library.add(".")
    assert await library.list() == []
