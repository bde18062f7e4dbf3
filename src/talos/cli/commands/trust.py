"""Review the project's settings that could run code, redirect requests or widen permissions, and trust them.

Trust holds until one of those settings changes.
"""

from argparse import ArgumentParser, Namespace

from talos.cli.opening import open_settings
from talos.cli.output import confirm, note, out
from talos.core.errors import TalosError
from talos.settings.trust import distrust, trust
from talos.workspace.project import find_project


def configure(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("-y", "--yes", action="store_true", help="trust them without being asked")
    choice.add_argument("--revoke", action="store_true", help="take the trust back")


def run(args: Namespace) -> None:
    if args.revoke:
        root = find_project().root
        distrust(root)
        note(f"{root} is not trusted.")
        return
    project, settings = open_settings(args)
    for warning in settings.warnings:
        note(warning)
    if not settings.untrusted:
        note(f"Nothing in {project.root} waits for trust.")
        return
    out("\n".join(settings.untrusted))
    if not (args.yes or confirm(f"Trust these settings of {project.root}?")):
        raise TalosError("Not trusted, so they do not apply.")
    trust(project.root, settings)
    note("Trusted, until one of them changes.")
