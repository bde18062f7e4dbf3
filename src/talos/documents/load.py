"""Any file that a model can read, as an attachment: text, a PDF's text or an image."""

from pathlib import Path

from talos.core.messages import Attachment
from talos.documents.display import well_formed
from talos.documents.files import read_bytes
from talos.documents.images import is_image, load_image
from talos.documents.pdf import is_pdf, pdf_text
from talos.documents.text import decode


def load(path: Path, name: str, limit: int | None = None) -> Attachment:
    """Its kind is told by its content. A PDF is read no further than it takes to pass `limit` characters."""
    name = well_formed(name)
    data = read_bytes(path, name=name)
    if is_image(data):
        return load_image(data, name)
    if is_pdf(data):
        return Attachment(name, pdf_text(data, name, limit), "application/pdf")
    return Attachment(name, decode(data, name))
