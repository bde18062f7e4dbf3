"""Any file that a model can read, as an attachment: text, a PDF's text or an image."""

from pathlib import Path

from talos.core.messages import Attachment
from talos.documents.display import well_formed
from talos.documents.files import Unreadable, read_bytes
from talos.documents.images import is_image, load_image
from talos.documents.pdf import is_pdf, pdf_text
from talos.documents.text import decoded


def load(
    path: Path, name: str, limit: int | None = None, first: int | None = None, last: int | None = None
) -> Attachment:
    """`load_bytes` for a regular file."""
    return load_bytes(read_bytes(path, name=well_formed(name)), name, limit, first, last)


def load_bytes(
    data: bytes, name: str, limit: int | None = None, first: int | None = None, last: int | None = None
) -> Attachment:
    """Its kind is told by its content. A PDF is read no further than it takes to pass `limit` characters.

    `first` and `last` choose lines, or a PDF's pages, and then appear in the attachment's name.
    """
    name = well_formed(name)
    label = name if first is None else f"{name}:{first}" + (f"-{'' if last is None else last}" * (last != first))
    if first == 0 or (last is not None and last < (first or 1)):
        raise Unreadable(f"{label} is no range. Count from 1, and put the lower number first.")
    if is_image(data):
        return load_image(data, name)
    if is_pdf(data):
        return Attachment(label, pdf_text(data, name, limit, first or 1, last), "application/pdf")
    text, guess, _ = decoded(data, name)
    if first is not None:
        lines = text.removesuffix("\n").split("\n", last or first)
        if first > len(lines):
            raise Unreadable(f"{name} has no line {first:,}: it has {len(lines):,}.")
        text = "\n".join(lines[first - 1 : last])
    return Attachment(f"{label} (not UTF-8, read as {guess})" if guess else label, text)
