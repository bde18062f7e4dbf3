import re

import pytest

from talos.core.errors import ToolError
from talos.store import library, memory
from talos.tools.lookup import Lookup
from talos.tools.remember import Remember
from tests.store.seeding import call, database, seed, version

db = pytest.fixture(database)


async def stock(db, root):
    await call(Remember(db, root, print), text="The pelican nests in March.", name="nesting")
    await library.add(db, memory.shelf(root, False), root / "birds.pdf", "birds.pdf", "", ["Herons.", "A pelican."])
    await seed(db, root, "Bird survey", "The pelican in a message.", version("Counted every pelican."))


async def test_one_search_covers_memory_the_library_and_summaries_and_each_match_opens(db, project):
    await stock(db, project)
    lookup = Lookup(db, project)
    ids = re.findall(r"^([mdc][\d.]+) ", (await call(lookup, query="pelicans")).text, re.MULTILINE)
    assert ids == ["m1", "d1.2", "c1.4"]
    opened = [(await call(lookup, id=id)).text.partition("\n")[2] for id in [*ids, "nesting"]]
    assert opened == ["The pelican nests in March.", "A pelican.", "Counted every pelican.", opened[0]]
    assert '(next: "d1.2")' in (await call(lookup, id="d1")).text


async def test_another_projects_things_are_neither_found_nor_opened(db, project):
    await stock(db, project.with_name("other"))
    lookup = Lookup(db, project)
    assert (await call(lookup, query="pelican")).trace.outcome == "no match"
    for id in ("m1", "d1.2", "c1.4", "nesting"):
        with pytest.raises(ToolError, match=r"[Ss]earch"):
            await call(lookup, id=id)


async def test_a_users_memory_is_found_from_every_project(db, project):
    await call(Remember(db, project.with_name("other"), print), text="Prefers tabs.", scope="user")
    assert 'user memory "prefers-tabs"' in (await call(Lookup(db, project), query="tabs")).text


async def test_writing_a_name_again_replaces_it_and_shows_what_it_held(db, project):
    remember = Remember(db, project, print)
    await call(remember, text="Use make ship.", name="deploy")
    second = await call(remember, text="Use make release.", name="Deploy")
    assert "It replaced:\nUse make ship." in second.text
    assert second.trace.subject == "deploy: Use make release."
    assert [each.text for each in await db.run(memory.listed, project)] == ["Use make release."]
    assert (await call(Lookup(db, project), query="ship")).trace.outcome == "no match"


async def test_without_a_name_nothing_is_overwritten_or_repeated(db, project):
    for text in ("one two three four five A", "one two three four five A", "one two three four five B"):
        await call(Remember(db, project, print), text=text)
    assert sorted(each.text[-1] for each in await db.run(memory.listed, project)) == ["A", "B"]


async def test_a_fact_is_only_proposed(db, project):
    proposed = []
    await call(Remember(db, project, proposed.append), text="Never push.", scope="fact")
    assert proposed == ["Never push."] and await db.run(memory.listed, project) == []


@pytest.mark.parametrize("arguments", [{"text": " "}, {"text": "x" * 4_001}, {"text": "x", "name": "n" * 81}])
async def test_a_memory_past_a_limit_is_refused(db, project, arguments):
    with pytest.raises(ToolError, match="characters"):
        await call(Remember(db, project, print), **arguments)
