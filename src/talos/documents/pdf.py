"""The text of a PDF, page by page."""

import io
import logging
from collections.abc import Iterator

from talos.documents.display import well_formed
from talos.documents.files import TooLarge, Unreadable

MAX_PAGES = 5_000


def is_pdf(data: bytes) -> bool:
    return data[:1024].lstrip(b"\xef\xbb\xbf\0\t\r\n ").startswith(b"%PDF-")


def pdf_pages(data: bytes, name: str, first: int = 1, last: int | None = None) -> Iterator[str]:
    """Each page's text, read only when asked for; "" for a page that has none.

    Raises `Unreadable` for an encrypted or broken file and, after its last page, for one with no text at all.
    """
    import pypdf

    # pypdf logs each flaw that it repairs, and Python would print that over the screen.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    has_text = False
    try:
        pages = pypdf.PdfReader(io.BytesIO(data)).pages
        if len(pages) > MAX_PAGES:
            raise TooLarge(f"{name} has {len(pages):,} pages, and the limit is {MAX_PAGES:,}. Split it.")
        if first > len(pages):
            raise Unreadable(f"{name} has no page {first:,}: it has {len(pages):,}.")
        for page in pages[first - 1 : last]:
            text = well_formed(page.extract_text()).replace("\0", "").strip()
            has_text = has_text or bool(text)
            yield text
    except Unreadable:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise Unreadable(f"{name} is an encrypted PDF. Save a copy without the password, and use that.") from None
    except Exception as error:  # on damaged input pypdf raises KeyError, TypeError and more beside its own
        raise Unreadable(f"{name} is a broken PDF ({error}). Download or export it again.") from error
    if not has_text:
        raise Unreadable(f"{name} has no text: it looks like a scanned PDF. Run it through OCR, such as ocrmypdf.")


def pdf_text(data: bytes, name: str, limit: int | None = None, first: int = 1, last: int | None = None) -> str:
    """The pages, each under its number. It stops after the page that takes it past `limit` characters."""
    parts, size = [], 0
    for number, page in enumerate(pdf_pages(data, name, first, last), first):
        parts.append(f"[page {number}]\n{page or '(no text)'}\n")
        size += len(parts[-1])
        if limit is not None and size > limit:
            break
    return "".join(parts)
