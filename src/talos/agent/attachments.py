"""The files that go with a message: reading them, holding them to their limits, and completing their names."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from talos.agent.guard import provider_keys
from talos.core.errors import TalosError
from talos.core.messages import Attachment
from talos.documents.display import one_line
from talos.documents.files import TooLarge, Unreadable
from talos.documents.load import load
from talos.workspace import mentions
from talos.workspace.completion import Completer, folder_entries
from talos.workspace.masking import mask
from talos.workspace.mentions import Found, Mention
from talos.workspace.secrets import is_secret

if TYPE_CHECKING:
    from talos.agent.session import Session

MAX_ATTACHMENTS = 10
MAX_CHARACTERS = 200_000
MAX_IMAGE_BYTES = 14_000_000  # under 20 MB as base64, the smallest limit on a request among the providers
MAX_FOLDER_NAMES = 500
LIBRARY = "add it to the Library (`talos library add PATH`), where the model searches it and reads what it needs"


class SecretFile(TalosError):
    """It is attached only after `Attachments.approve`."""

    def __init__(self, name: str, path: Path, how: str) -> None:
        super().__init__(f"{name} holds secrets, and was not sent. Leave it out, or {how}.")
        self.path = path


class Attachments:
    mention = staticmethod(mentions.write_mention)
    mention_at = staticmethod(mentions.mention_at)

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._approved: set[str] = set()
        self._recent: dict[tuple[object, ...], Attachment] = {}
        self._completer = Completer(session.project.cwd)

    async def gather(self, text: str, given: Sequence[Attachment | str | Path] = ()) -> tuple[Attachment, ...]:
        """Those given and those that the text mentions, each once. Raises `TalosError` if any cannot be sent."""
        if not given and "@" not in text:
            return ()
        attachments, missing = await asyncio.to_thread(self._gather, text, given)
        self._check_together(attachments)
        if missing:
            self._session.say(f"Sent as plain text, since there is no such file: {', '.join(missing[:5])}", "warning")
        return attachments

    async def load(self, source: str | Path) -> Attachment:
        """One file as it is now. A string may end in a range of lines, as in `a.py:10-20`."""
        attachment = await asyncio.to_thread(lambda: self._read(self._locate(source)))
        self._check_together([attachment])
        return attachment

    async def mentioned(self, text: str) -> list[Attachment | TalosError]:
        """What a draft's mentions would attach, or why they would not."""
        return await asyncio.to_thread(self._preview, text) if "@" in text else []

    def tokens(self, attachment: Attachment) -> int:
        return self._session.estimate(attachment)

    def approve(self, path: Path) -> None:
        """Let this secret file be attached until talos ends."""
        self._approved.add(os.path.realpath(path))

    async def dropped(self, pasted: str) -> list[Path]:
        """The files of a paste that is nothing but their paths."""
        return await asyncio.to_thread(mentions.dropped_paths, pasted)

    async def complete(self, query: str, limit: int = 20) -> list[str]:
        """Paths from the working folder, best first. A folder's ends in a slash."""
        return await self._completer.complete(query, limit)

    def _gather(self, text: str, given: Sequence[Attachment | str | Path]) -> tuple[tuple[Attachment, ...], list[str]]:
        named = list(mentions.find_mentions(text, self._folders))
        sources = dict.fromkeys(each if isinstance(each, Attachment) else self._locate(each) for each in given)
        sources |= dict.fromkeys(found for found in named if found.file)
        attachments: dict[Attachment, None] = {}
        for source in sources:
            attachments[self._checked(source) if isinstance(source, Attachment) else self._read(source)] = None
            if len(attachments) > MAX_ATTACHMENTS:
                raise TooLarge(f"A message takes up to {MAX_ATTACHMENTS} attachments. Remove one, or {LIBRARY}.")
        return tuple(attachments), [f"@{found.mention.path}" for found in named if not found.file]

    def _preview(self, text: str) -> list[Attachment | TalosError]:
        results: dict[Attachment | TalosError, None] = {}
        for found in mentions.find_mentions(text, self._folders):
            if found.file and len(results) <= MAX_ATTACHMENTS:
                try:
                    results[self._read(found)] = None
                except TalosError as error:
                    results[error] = None
        return list(results)

    @property
    def _folders(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys((self._session.project.cwd, self._session.project.root)))

    def _locate(self, source: str | Path) -> Found:
        if isinstance(source, str):
            return mentions.locate(source, self._folders)
        return Found(Mention(str(source)), self._session.project.cwd / source)

    def _read(self, found: Found) -> Attachment:
        path, first, last = found.file, found.mention.first, found.mention.last
        if path is None:
            raise Unreadable(f"{found.mention.path} does not exist.")
        name = self._name(path)
        if is_secret(path) and self._session.permission != "full" and os.path.realpath(path) not in self._approved:
            how = "approve it" if self._session.interactive else "run with --permission full"
            raise SecretFile(name, path, how)
        if os.path.isdir(path):  # noqa: PTH112
            names = folder_entries(path)
            more = [f"… and {len(names) - MAX_FOLDER_NAMES:,} more"] * (len(names) > MAX_FOLDER_NAMES)
            return Attachment(f"{name}/", "\n".join(map(one_line, names[:MAX_FOLDER_NAMES] + more)) or "(empty folder)")
        # A draft is previewed at each pause in typing, and a PDF or a photo is slow to read.
        key = (path, first, last, _stamp(path))
        attachment = self._recent.get(key) or load(path, name, MAX_CHARACTERS, first, last)
        self._recent = dict([*self._recent.items(), (key, attachment)][-MAX_ATTACHMENTS:])
        return self._checked(attachment)

    def _name(self, path: Path) -> str:
        """As the model would give it to a tool."""
        project, path = self._session.project, Path(os.path.normpath(path))
        return os.path.relpath(path, project.cwd) if path.is_relative_to(project.root) else str(path)

    def _checked(self, attachment: Attachment) -> Attachment:
        name, info = attachment.name, self._session.info
        if len(attachment.text) > MAX_CHARACTERS:
            raise TooLarge(
                f"{name} is longer than the {MAX_CHARACTERS:,} characters that an attachment may have. "
                f"Attach a range of its lines or pages (`@PATH:1-20`), or {LIBRARY}."
            )
        if attachment.data and info.vision is False:
            raise TalosError(f"{name} is an image, and {info.name} cannot see images. Remove it, or change the model.")
        # The model reads the name between quotes, and would take an empty text for an image.
        text = attachment.text if attachment.text or attachment.data else "(empty file)"
        text = mask(text, provider_keys(self._session.settings))
        return replace(attachment, name=one_line(name).replace('"', "'"), text=text)

    def _check_together(self, attachments: Sequence[Attachment]) -> None:
        if sum(len(each.data) for each in attachments) > MAX_IMAGE_BYTES:
            raise TooLarge(f"A message's images may have {MAX_IMAGE_BYTES:,} bytes together. Send fewer at a time.")
        tokens, room = sum(map(self.tokens, attachments)), self._session.room
        if attachments and tokens > room:
            raise TooLarge(
                f"The attachments take about {tokens:,} tokens, and the window of {self._session.info.window:,} "
                f"has room for {max(room, 0):,}. Attach less of {max(attachments, key=self.tokens).name}, or {LIBRARY}."
            )


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns
