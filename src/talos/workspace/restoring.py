"""Reversing recorded changes to files, without losing anyone else's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from talos.core.checkpoints import Change, Checkpoint
from talos.core.errors import TalosError
from talos.workspace.checkpoints import UNKEPT, Contents


class Restoration(NamedTuple):
    changes: list[Change]
    """From each file as it is, to what it was."""
    conflicts: list[str]
    """Those that hold changes which no checkpoint accounts for."""
    unkept: list[str]
    """Files that changed, but cannot be restored."""


def net_changes(checkpoints: Iterable[Checkpoint]) -> list[list[Change]]:
    """For each file, the changes that still stand. They merge into one, unless the user changed it in between."""
    files: dict[str, list[Change]] = {}
    for checkpoint in checkpoints:
        for change in checkpoint.changes:
            steps = files.setdefault(change.path, [])
            starts = [step.before for step in steps]
            if change.after in starts:
                del steps[starts.index(change.after) :]
            elif steps and (steps[-1].after == change.before or checkpoint.by == "undo"):
                steps[-1] = Change(change.path, steps[-1].before, change.after)
            else:
                steps.append(change)
    return [steps for _, steps in sorted(files.items()) if steps]


def plan_restoration(contents: Contents, checkpoints: Sequence[Checkpoint]) -> Restoration:
    """Keeps the files' present contents, so that the restoration can itself be reversed. Changes none."""
    # For each file, whether each state that it has had is free of the user's changes.
    agents_only: dict[str, dict[str, bool]] = {}
    for checkpoint in checkpoints:
        for change in checkpoint.changes:
            states = agents_only.setdefault(change.path, {change.before: True})
            states.setdefault(change.after, states.setdefault(change.before, False) and checkpoint.by != "unknown")
    plan = Restoration([], [], [])
    for first, *_ in net_changes(checkpoints):
        try:
            now = contents.state(contents.path(first.path), keep=True)
        except OSError as error:
            raise TalosError(f"Nothing was undone, since {unquote(first.path)} cannot be kept: {error}.") from error
        if now == first.before:
            continue
        if now.startswith(UNKEPT) or first.before.startswith(UNKEPT):
            plan.unkept.append(first.path)
            continue
        plan.changes.append(Change(first.path, now, first.before))
        if not agents_only[first.path].get(now):
            plan.conflicts.append(first.path)
    return plan


def restore(contents: Contents, changes: Sequence[Change]) -> dict[str, str]:
    """Returns a sentence for each file that could not be restored."""
    failures = {}
    # Deletions go first: a file may stand where a folder was, or the other way round.
    for change in sorted(changes, key=lambda change: bool(change.after)):
        try:
            data = contents.read({change.after}).get(change.after, b"")
            contents.restore(contents.path(change.path), change.after, data)
        except (TalosError, OSError) as error:
            failures[change.path] = f"Could not restore {unquote(change.path)}: {str(error).rstrip('.')}."
    return failures
