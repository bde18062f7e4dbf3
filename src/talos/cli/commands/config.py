"""Show each setting and where it came from, or change one.

talos config --persona reviewer
talos config set context.threshold_tokens 60000
talos config set --project permission ask
"""

import tomllib
from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import suppress
from typing import Any

import msgspec

from talos.cli.arguments import add_actions
from talos.cli.opening import open_settings
from talos.cli.output import note, out, out_json, table
from talos.settings.check import did_you_mean, settable
from talos.settings.files import PROJECT_FILE, user_file
from talos.settings.options import UsageError
from talos.settings.save import save_setting
from talos.settings.schema import Settings
from talos.settings.values import dotted, flatten, spell
from talos.workspace.project import find_project

VALUE_LENGTH = 60


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the settings as JSON")
    action = add_actions(parser)
    listing = action("list", "show each setting and its origin")
    listing.add_argument("--json", action="store_true", default=SUPPRESS, help=SUPPRESS)
    get, change = action("get", "print one setting's value"), action("set", "save a setting; comments are kept")
    unset, path = action("unset", "remove a setting"), action("path", "print the path of the settings file")
    for each in (get, change, unset):
        each.add_argument("key", metavar="KEY", help="a dotted key, such as context.strategy")
    change.add_argument("value", metavar="VALUE", help="as in TOML; a string needs no quotes")
    for each in (change, unset, path):
        each.add_argument("--project", action="store_true", help=f"the project's {PROJECT_FILE}, not your own file")


def run(args: Namespace) -> None:
    if args.action in ("set", "unset", "path"):
        path = find_project().root / PROJECT_FILE if args.project else user_file()
        if args.action == "path":
            out(str(path))
        elif args.action == "set":
            save_setting(args.key, _value(args.value), path)
        elif not save_setting(args.key, None, path):
            note(f"{args.key} is not set in {path}.")
        return
    settings = open_settings(args)[1]
    rows = _rows(settings)
    if args.action == "get":
        if args.key not in rows:
            raise UsageError(f"{args.key} has no value here.{did_you_mean(args.key, list(rows))}")
        value = rows[args.key][0]
        out(value if isinstance(value, str) else "" if value is None else spell(value))
    elif args.json:
        out_json({key: {"value": value, "origin": origin} for key, (value, origin) in rows.items()})
    else:
        table(((key, _short(value), origin) for key, (value, origin) in rows.items()), ("Setting", "Value", "From"))
    for warning in settings.warnings:
        note(warning)


def _value(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return msgspec.to_builtins(tomllib.loads(f"value = {text}")["value"])
    return text


def _short(value: object) -> str:
    text = "-" if value is None else spell(value)
    return text if len(text) <= VALUE_LENGTH else f"{text[: VALUE_LENGTH - 3]}..."


def _rows(settings: Settings) -> dict[str, tuple[Any, str]]:
    """Every top-level and context setting, and of the named tables what has been set."""
    values = flatten({name: msgspec.to_builtins(getattr(settings, name)) for name in settable(Settings)})
    rows = {}
    for key, value in values.items():
        origin = settings.origins.get(dotted(key))
        if key[0] == "mcp":
            # People paste this output into bug reports, and these tables are where tokens go.
            value = value | {name: "(hidden)" for name in ("env", "headers") if name in value}
        if value != {} and (origin or len(key) == 1 or key[0] == "context"):
            rows[dotted(key)] = (value, origin or "default")
    return rows
