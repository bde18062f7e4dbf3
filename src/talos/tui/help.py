"""F1 help, the palette and the manual's tables, all made from the registry."""

from itertools import groupby

from talos.documents.display import one_line
from talos.tui.action import Host
from talos.tui.registry import Registry
from talos.tui.screens.editor import ask
from talos.tui.screens.picker import Choice, pick
from talos.tui.screens.reader import read

WRITING = (
    ("Enter", "Send; while the agent works, queue for its next step"),
    ("Ctrl+J", "New line; also Shift+Enter, Alt+Enter, or \\ then Enter"),
    ("/", "At the start: a command"),
    ("@", "Attach a file, or lines of it: `@src/a.py:10-20`"),
    ("!", "At the start: run a shell command, and share its output"),
    ("+", "In an empty draft: choose a file to attach"),
    ("Tab", "Complete; unfold a paste; go to a question or the panel"),
    ("↑ ↓", "Earlier messages; ↑ first takes back the queue"),
    ("Esc Esc", "Go back to an earlier message"),
    ("Ctrl+A, Ctrl+E", "Start and end of the line"),
    ("Alt+B, Alt+F", "A word back and forward; also Ctrl+← and Ctrl+→"),
    ("Ctrl+W, Alt+D", "Delete the word before and after the cursor"),
    ("Ctrl+U, Ctrl+K", "Delete to the start and the end of the line"),
    ("Ctrl+Y", "Put back what those four last deleted"),
    ("Ctrl+_, Alt+Z", "Undo and redo an edit"),
    ("Ctrl+D", "Delete a character; in an empty draft, quit"),
)


def tables(registry: Registry) -> str:
    """Every key and command, as Markdown."""
    lines = ["## Writing", "", "| Key | Does |", "|---|---|", *(f"| {key} | {does} |" for key, does in WRITING)]
    ordered = sorted(registry, key=lambda action: action.group != "Message")
    for group, actions in groupby(ordered, lambda action: action.group):
        lines += ["", f"## {group}", "", "| Command | Key | Does |", "|---|---|---|"]
        for action in actions:
            also = f" (also {', '.join(f'`/{alias}`' for alias in action.aliases)})" if action.aliases else ""
            cells = (f"`{action.usage}`", ", ".join(registry.labels(action.name)), action.help + also)
            lines.append("| " + " | ".join(one_line(cell).replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


async def show_help(host: Host) -> None:
    await read(host, "Keys and commands", tables(host.registry), "markdown")


async def show_palette(host: Host) -> None:
    registry = host.registry
    choices = [
        Choice(each, f"/{each.name:<14} {each.help}", ", ".join(registry.labels(each.name))) for each in registry
    ]
    action = await pick(host, "Commands", choices)
    if action and action.needs_argument:

        async def run(argument: str) -> None:
            if argument:
                host.perform(action.name, argument)

        await ask(host, action.usage, run, about=action.help, verb="run")
    elif action:
        host.perform(action.name)
