"""The built-in strategies, and a user's own."""

import re
from pathlib import Path

import pytest

from talos.core.events import CompactionStopped
from tests.agent.talking import compact, configure, prose, sent_next, talk

DOC = Path(__file__).parents[2] / "docs" / "compaction.md"


@pytest.fixture
def using(home, open_chat):
    async def opened(strategy, more=""):
        configure(home, f'[context]\nstrategy = "{strategy}"\n{more}')
        return await open_chat()

    return opened


async def summary(chat):
    return (await chat.versions.list())[-1].payload.summary


async def test_a_summary_replaces_the_last_and_is_told_to_leave_the_facts_out(using, server):
    chat = await using("summary")
    for text in ("Older.", "Newer."):
        await talk(chat, server, 6)
        server.reply(text, purpose="summary")
        await compact(chat)
    assert await summary(chat) == "Newer." and "Older." in server.of("summary")[1].text
    assert "Leave out the facts" in server.of("summary")[1].last


async def test_observations_are_appended_with_date_time_and_mark(using, server):
    chat = await using("observe")
    answers = [
        "Observations:\n\n🔴 (09:10) Wants tabs\n- read the importer\n**Current task:** fix it",
        "🟢 9:40 Tests pass\nWants tabs",
    ]
    logs = []
    for answer in answers:
        await talk(chat, server, 6)
        server.reply(answer, purpose="summary")
        await compact(chat)
        logs.append(await summary(chat))
    start = r"Date: \w+ \d{4}-\d\d-\d\d\n🔴 \(09:10\) Wants tabs\n🟡 \(\d\d:\d\d\) read the importer\n"
    assert re.fullmatch(f"{start}Current task: fix it", logs[0])
    assert re.fullmatch(rf"{start}(Date: .*\n)?🟢 \(9:40\) Tests pass", logs[1])


@pytest.mark.parametrize("reflected", ["🔴 (09:00) Merged", prose(400)])
async def test_a_long_log_is_merged_by_the_reflector_unless_that_gains_nothing(using, server, reflected):
    chat = await using("observe", "reflect_threshold = 500")
    await talk(chat, server, 6)
    server.reply(prose(90, "Old"), purpose="summary")
    await compact(chat)
    await talk(chat, server, 6)
    server.reply("The newest", purpose="summary")
    server.reply(reflected, purpose="summary")
    ending = await chat.compact()
    assert "Old the importer" in server.of("summary")[-1].last and "newest" not in server.of("summary")[-1].last
    if "Merged" in reflected:
        assert re.fullmatch(r"🔴 \(09:00\) Merged\n.*The newest", await summary(chat), re.DOTALL)
    else:
        assert isinstance(ending, CompactionStopped) and chat.versions.count == 1


async def test_truncate_asks_no_model_and_drops_whole_exchanges_in_large_steps(using, server):
    chat = await using("truncate", "threshold_tokens = 10000")
    for _ in range(30):
        await talk(chat, server, 1, words=400)
        await chat.wait()
    versions = [entry.payload for entry in await chat.versions.list()]
    assert not server.of("summary") and 1 <= len(versions) <= 2
    assert all(version.dropped % 2 == 0 and version.tokens_after < 5_000 for version in versions)


@pytest.mark.parametrize("name", ["keep_decisions:KeepDecisions", "decisions"])
async def test_the_manuals_own_strategy_works_by_path_and_by_entry_point(using, server, tmp_path, monkeypatch, name):
    (code,) = re.findall(r"```python\n(# keep_decisions.py.*?)```", DOC.read_text("utf-8"), re.DOTALL)
    (tmp_path / "keep_decisions.py").write_text(code, "utf-8")
    (info := tmp_path / "keep_decisions-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: keep-decisions\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[talos.strategies]\ndecisions = keep_decisions:KeepDecisions\n")
    monkeypatch.syspath_prepend(tmp_path)
    chat = await using(name)
    await talk(chat, server, 8)
    server.reply("- SQLite, since it needs no server", purpose="summary")
    assert (await compact(chat)).strategy == name
    assert "SQLite, since it needs no server" in (await sent_next(chat, server)).turns[1].text


@pytest.mark.parametrize(("name", "cause"), [("sumary", "one of summary, observe"), ("nowhere:Mine", "PYTHONPATH")])
async def test_a_strategy_that_cannot_be_found_is_named(using, server, name, cause):
    chat = await using(name)
    await talk(chat, server, 8)
    assert cause in (await chat.compact()).cause
