"""The actions that work the panel and open the screens. A screen is imported when it is first asked for."""

from collections.abc import Awaitable, Callable
from importlib import import_module

from talos.tui.action import Action, Host


def _in(place: str) -> Callable[[Host, str], Awaitable[object]]:
    module, name = place.split(".")

    async def run(host: Host, argument: str) -> None:
        await getattr(import_module(f"talos.tui.screens.{module}"), name)(host, argument)

    return run


def _compact(host: Host, focus: str) -> None:
    host.chat.compact(focus)


async def _add_fact(host: Host, text: str) -> None:
    await host.chat.facts.add(text)
    host.flash(f"Kept as fact {len(host.chat.facts)}")


ACTIONS = (
    Action("compact", "Compact now", _compact, "Context", ("f2",), "[FOCUS]", ("summarize",)),
    Action("facts", "Facts to keep", lambda host, _: host.show_panel("facts"), "Context", ("f3",)),
    Action("versions", "Versions of the summary", lambda host, _: host.show_panel("versions"), "Context", ("f4",)),
    Action(
        "context",
        "The meter, the cache and the cost",
        lambda host, _: host.show_panel("context"),
        "Context",
        ("f5",),
        aliases=("cost", "usage", "status"),
    ),
    Action("fact", "Add a fact to keep", _add_fact, "Context", argument="TEXT"),
    Action("restore", "Go back to a version; 0 is no summary", _in("compaction.restore"), "Context", argument="N"),
    Action("inspect", "See exactly what the model reads", _in("inspector.inspect"), "Context"),
    Action("threshold", "Set where compaction starts", _in("compaction.threshold"), "Context", argument="[SIZE]"),
    Action("strategy", "Choose how to compact", _in("compaction.strategy"), "Context", argument="[NAME]"),
    Action("summary-model", "Choose who writes summaries", _in("models.summary_model"), "Context", argument="[NAME]"),
    Action("handoff", "Go on in a fresh chat, from a summary", _in("handoff.hand_off"), "Context", argument="[GOAL]"),
    Action(
        "chats", "Find and open an earlier chat", _in("chats.browse"), "Chats", (), "[WORDS]", ("resume", "sessions")
    ),
    Action("rename", "Rename this chat", _in("chats.rename"), "Chats", argument="[TITLE]"),
    Action("fork", "Go on in a copy of this chat", _in("chats.fork"), "Chats"),
    Action("export", "Save this chat as Markdown or JSON lines", _in("chats.export"), "Chats", argument="[PATH]"),
    Action("diff", "See what the agent changed", _in("changes.diff"), "Files"),
    Action("undo", "Take back the last message and its changes", _in("changes.undo"), "Files"),
    Action("rewind", "Take files or chat back to an earlier message", _in("changes.rewind"), "Files"),
    Action("redo", "Take back an undo or a rewind", _in("changes.redo"), "Files"),
    Action("jobs", "See and stop the background jobs", _in("jobs.browse"), "Files", aliases=("ps", "tasks")),
    Action("permissions", "What may run without asking", _in("permissions.rules"), "Files", aliases=("approvals",)),
    Action("trust", "Review this project's own settings", _in("permissions.review_trust"), "Files"),
    Action("model", "Choose the model", _in("models.model"), "Model", (), "[NAME]", ("models",)),
    Action(
        "effort",
        "Set how hard the model thinks",
        _in("models.effort"),
        "Model",
        argument="[LEVEL]",
        choices=lambda host: host.chat.models.efforts,
    ),
    Action(
        "persona",
        "Choose a persona",
        _in("models.persona"),
        "Model",
        argument="[NAME]",
        choices=lambda host: host.chat.settings.personas,
    ),
    Action("setup", "Add a key, a server or a local model", _in("setup.set_up"), "Model", aliases=("login", "connect")),
    Action("library", "Documents that the model can search", _in("library.browse"), "Knowledge", argument="[WORDS]"),
    Action("memory", "What is remembered between chats", _in("memory.browse"), "Knowledge", argument="[WORDS]"),
    Action("mcp", "MCP servers, skills and commands", _in("extensions.status"), "Knowledge", aliases=("skills",)),
)
