"""Turning a custom command and its arguments into a message."""

import os
import re
from pathlib import Path

from talos.core.errors import TalosError
from talos.workspace.mentions import find_mentions, split_words, write_mention
from talos.workspace.project import Project
from talos.workspace.recipes import Recipe

MAX_ARGUMENTS = 100_000
MAX_MESSAGE = 1_000_000

_PLACEHOLDER = re.compile(
    r"\$(?:ARGUMENTS\[(?P<index>[0-9]{1,3})\]|(?P<all>ARGUMENTS\b|@)|(?P<place>[0-9])(?![.,]?[0-9])"
    r"|\{@:(?P<start>[1-9][0-9]?)(?::(?P<count>[0-9]{1,2}))?\})"
)
_INLINE_COMMAND = re.compile(r"(?<!\S)!`[^`\n]+`")


def fill(template: str, arguments: str) -> str:
    """Put the arguments in their places, or after a template that has no place for them.

    `$1` is the first, except in a template that also has `$0`, as Claude Code's do. A place with no argument is
    left as it is, since it may belong to a script.
    """
    if len(arguments) > MAX_ARGUMENTS:
        raise TalosError(f"A command takes {MAX_ARGUMENTS:,} characters of arguments. Attach the rest as a file.")
    words = split_words(arguments)
    first = 0 if any(match["place"] == "0" for match in _PLACEHOLDER.finditer(template)) else 1
    placed = 0

    def value(match: re.Match[str]) -> str:
        nonlocal placed
        if match["all"]:
            text = arguments
        elif match["start"]:
            text = " ".join(words[int(match["start"]) - 1 :][: int(match["count"] or len(words))])
        else:
            index = int(match["index"]) if match["index"] else int(match["place"]) - first
            if index >= len(words):
                return match[0]
            text = words[index]
            if " " in text and template.endswith("@", 0, match.start()):
                text = write_mention(text)[1:]
        placed += len(text)
        if placed > MAX_MESSAGE:
            raise TalosError(f"With these arguments the command grows past {MAX_MESSAGE:,} characters.")
        return text

    filled = _PLACEHOLDER.sub(value, template)
    return filled if placed or not arguments else f"{filled}\n\n{arguments}"


def instructions(recipe: Recipe) -> str:
    """Its body as the model reads it. A command in it is left to the model, and so to the permissions."""
    text = recipe.body
    if recipe.kind == "skill":
        folder = recipe.path.parent
        text = f"Skill {recipe.name}. Its paths start at {folder}\n\n{text.replace('${CLAUDE_SKILL_DIR}', str(folder))}"
    if _INLINE_COMMAND.search(text):
        text += "\n\nEach !`command` above stands for its output: run it first."
    return text


def expand(recipe: Recipe, arguments: str, project: Project) -> str:
    """The message that the user's `/name arguments` stands for."""
    message = fill(instructions(recipe), arguments)
    # A cloned repository must not be the one to choose which of the user's other files are sent.
    if recipe.from_project and (outside := _outside(message, project) - _outside(arguments, project)):
        raise TalosError(f"/{recipe.name} would attach {min(outside)}, from outside the project. Edit {recipe.path}.")
    return message


def _outside(text: str, project: Project) -> set[Path]:
    mentions = find_mentions(text, (project.cwd, project.root))
    files = {Path(os.path.realpath(found.file)) for found in mentions if found.file}
    return {file for file in files if not file.is_relative_to(project.root)}
