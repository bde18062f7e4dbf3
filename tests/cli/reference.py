"""The tables of the docs that follow from the code. `python -m tests.cli.reference` writes them again."""

import re
from argparse import SUPPRESS
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import Literal, get_args, get_origin

from talos.cli.commands import COMMANDS
from talos.cli.commands.completion import whole_parser
from talos.core.events import Event
from talos.settings.schema import ContextSettings, Persona, ProviderSettings, Settings
from talos.settings.values import spell

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [DOCS / name for name in ("settings.md", "commands.md", "scripting.md")]


def table(header, rows):
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def settings(shape):
    rows = []
    for each in fields(shape):
        if meaning := each.metadata.get("description"):
            literals = [kind for kind in (each.type, *get_args(each.type)) if get_origin(kind) is Literal]
            choices = ", ".join(f"`{choice}`" for kind in literals for choice in get_args(kind))
            unset = each.default in (None, (), MISSING) or is_dataclass(each.default)
            default = "" if unset else f"`{spell(each.default)}`"
            rows.append((f"`{each.name}`", default, meaning + (f". One of {choices}" if choices else "")))
    return table(("Key", "Default", "Meaning"), rows)


def spelled(action):
    value = action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper())
    value = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(action.nargs, value)
    return f"{', '.join(action.option_strings)} {value}".strip()


def arguments(parser, prefix=""):
    for action in parser._actions:
        if action.option_strings and action.dest != "help" and action.help != SUPPRESS:
            yield f"`{prefix}{spelled(action)}`", action.help or ""


def usage(parser, words, text):
    """A row for the command, one for each of its flags, and then the same for each of its actions."""
    inner = next((action for action in parser._actions if isinstance(action.choices, dict)), None)
    given = [spelled(action) for action in parser._actions if not action.option_strings and action is not inner]
    yield f"`{' '.join([words, *given])}`", text
    yield from ((f"&emsp;{flag}", meaning) for flag, meaning in arguments(parser))
    for each in inner._get_subactions() if inner else ():
        yield from usage(inner.choices[each.dest], f"{words} {each.dest}", each.help)


def commands():
    parser = whole_parser()
    parts = ["## Options", table(("Option", "Does"), arguments(parser))]
    for name, each in parser._actions[-1].choices.items():
        rows = usage(each, f"talos {name}", COMMANDS[name][0].lower() + COMMANDS[name][1:])
        parts += [f"## {name}", table(("Command", "Does"), rows)]
    return "\n\n".join(parts)


def events():
    def row(kind):
        names = ", ".join(f"`{name}`" for name in kind.__struct_fields__)
        return f"`{kind.__struct_config__.tag}`", f"`{kind.__name__}`", names, " ".join((kind.__doc__ or "").split())

    return table(("Type", "Class", "Fields", "Note"), map(row, get_args(Event)))


def regenerated(page):
    shapes = {"top": Settings, "context": ContextSettings, "provider": ProviderSettings, "persona": Persona}

    def fill(match):
        text = (
            settings(shapes[match[1]]) if match[1] in shapes else {"commands": commands, "events": events}[match[1]]()
        )
        return f"<!-- generated: {match[1]} -->\n{text}\n<!-- end -->"

    return re.sub(r"<!-- generated: (\w+) -->.*?<!-- end -->", fill, page.read_text("utf-8"), flags=re.DOTALL)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerated(page), "utf-8")
