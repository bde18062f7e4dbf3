"""Proving that a command only reads, and only ordinary files of the project."""

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from talos.workspace.grammar import Word
from talos.workspace.secrets import has_secrets, is_secret

MAX_MATCHES = 2000

READERS = {
    **dict.fromkeys(("cat", "head", "tail", "nl", "cut", "tr", "tac", "cmp", "comm", "stat", "uniq"), ""),
    **dict.fromkeys(("echo", "pwd", "true", "false", "basename", "dirname", "which", "uname", "cd", "sleep"), ""),
    "wc": "--files0-from",
    "ls": "L --dereference",
    "du": "L --dereference --files0-from",
    "diff": "r --recursive",
    "tree": "l o R",
    "sort": "o T --output --temporary-directory --compress-program --files0-from",
    "grep": "R S --dereference-recursive",
    "rg": "L z --follow --pre --search-zip --hostname-bin",
    "git": "O --output --open-files-in-pager --ext-diff --textconv --no-index --show-signature --help --submodule",
    "find": "",
    "sed": "",
}
"""Each with the options that make it write, run something, follow links or take file names from a file."""

_GIT_READS = ("status", "diff", "log", "show", "blame", "grep", "ls-files", "ls-tree", "rev-parse", "shortlog")
_GIT_LISTS = re.compile(r"branch( (-[arv]+|--(all|list|show-current)))*|tag( -l| --list)?|remote( -v)?|stash list")
_GIT_RUNS = re.compile(
    rb"^(local|worktree)\t(core\.(fsmonitor|worktree|sshcommand|alternaterefscommand)|diff\.(external|submodule|.*"
    rb"\.(command|textconv))|filter\.|gpg\.|log\.showsignature|remote\..*\.promisor|extensions\.partialclone|hook\.)",
    re.MULTILINE,
)
_FIND_ACTS = re.compile(r"-(delete|exec|execdir|ok|okdir|fls|fprint.*|follow|files0-from|[A-Z]*L[A-Z]*)")
_SED_PRINTS = re.compile(r"-n (\d+(,(\d+|\$))?p;?)+( [^- ]\S*)*")


class Prover:
    """Takes the commands of one line in order, since `cd` changes what the later ones name."""

    def __init__(self, root: Path, cwd: Path, repositories: Sequence[Path] = ()) -> None:
        self._root = root
        self._folders = {cwd}
        """A `cd` may fail or be skipped, so a command must be harmless in each of these."""
        self._repositories = repositories
        self.lost = False
        """A `cd` went somewhere unknown."""

    def only_reads(self, words: Sequence[Word]) -> bool:
        program = words[0].text
        proved = not self.lost and program in READERS and all(self._reads(words, each) for each in self._folders)
        if program in ("cd", "pushd", "popd"):
            proved = proved and len(words) == 2 and not words[1].pattern and len(self._folders) < 8
            # Bash takes `..` from the path as typed, not from where a link led.
            proved = proved and not words[1].text.startswith("-") and ".." not in Path(words[1].text).parts
            self.lost = not proved
            self._folders |= {(each / words[1].text).resolve() for each in self._folders} if proved else set()
        return proved

    def names_secret(self, words: Sequence[Word]) -> bool:
        named = ((folder, name) for folder in self._folders for name in _names(_expand(words, folder)))
        return any(os.path.lexists(folder / name) and is_secret(folder / name) for folder, name in named)

    def _reads(self, words: Sequence[Word], folder: Path) -> bool:
        program, arguments = words[0].text, _expand(words[1:], folder)
        found = shutil.which(program)
        relative = not all(map(os.path.isabs, os.get_exec_path()))
        if relative or (found and Path(found).resolve().is_relative_to(self._root)) or len(arguments) > MAX_MATCHES:
            return False
        if any(_is_one_of(argument, READERS[program].split()) for argument in arguments):
            return False
        if not all(self._ordinary(folder, name) for name in _names(arguments)):
            return False
        match program:
            case "find":
                return not any(map(_FIND_ACTS.fullmatch, arguments))
            case "sed":
                return bool(_SED_PRINTS.fullmatch(" ".join(arguments))) and " " not in "".join(arguments)
            case "uniq":  # it writes to its second file
                return all(re.fullmatch("-[cdui]+", argument) for argument in arguments)
            case "diff":  # it follows the links in a folder
                return not any(os.path.isdir(folder / name) for name in _names(arguments) if name)  # noqa: PTH112
            case "git":
                rest = arguments[arguments[:1] == ["--no-pager"] :]
                listed = (rest and rest[0] in _GIT_READS) or _GIT_LISTS.fullmatch(" ".join(rest))
                return bool(listed) and not any(map(self._git_runs_code, {folder, *self._repositories}))
        return True

    def _ordinary(self, folder: Path, name: str) -> bool:
        path = folder / name
        if not os.path.lexists(path):
            # Git finds old files in its history.
            return not has_secrets(folder / name.rpartition(":")[2])
        inside = Path(os.path.realpath(path)).is_relative_to(self._root)
        return name == os.devnull or (inside and not is_secret(path))

    def _git_runs_code(self, folder: Path) -> bool:
        """Whether the repository's own settings or hooks would have even a reading git start a program."""

        def git(*arguments: str) -> bytes:
            return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, timeout=5).stdout

        try:
            hook = os.fsdecode(git("rev-parse", "--git-path", "hooks/post-index-change")).strip()
            settings = git("config", "--list", "--show-scope", "--name-only")
        except (OSError, subprocess.TimeoutExpired):
            return folder.exists()
        return bool(_GIT_RUNS.search(settings)) or (folder / hook).is_file()


def is_reader(words: Sequence[Word]) -> bool:
    """Whether it is one of the commands that can be proved to read, given the right arguments."""
    if words[0].text == "git":
        return len(words) > 1 and words[1].text in (*_GIT_READS, "branch", "tag", "remote", "stash")
    return words[0].text in READERS


def _expand(words: Sequence[Word], folder: Path) -> list[str]:
    expanded = []
    for word in words:
        matches = islice(glob.iglob(word.text, root_dir=folder), MAX_MATCHES + 1) if word.pattern else ()  # noqa: PTH207
        expanded += list(matches) or [word.text]
    return expanded


def _names(arguments: Sequence[str]) -> Iterator[str]:
    """Whatever could be a file's name, also within `--file=NAME` and `-rfNAME`."""
    for argument in arguments:
        yield argument
        if argument.startswith("--"):
            yield argument.partition("=")[2]
        elif letters := re.match(r"-[A-Za-z\d]{1,40}", argument):
            yield from (argument[start:] for start in range(2, letters.end() + 1))


def _is_one_of(argument: str, options: Sequence[str]) -> bool:
    """Long options can be abbreviated, and short ones joined."""
    if argument.startswith("--"):
        name = argument.partition("=")[0]
        return len(name) > 2 and any(option.startswith(name) for option in options)
    return argument.startswith("-") and any(len(option) == 1 and option in argument for option in options)
