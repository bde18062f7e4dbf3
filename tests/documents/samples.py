"""Small PDFs and images, made on the spot."""

import io

from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def pdf(*pages, password=None):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    for text in pages:
        page = writer.add_blank_page(300, 300)
        page[NameObject("/Resources")] = _dictionary({"/Font": {"/F1": font}})
        stream = ContentStream(None, writer)
        stream.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode())
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def image(kind="PNG", size=(40, 20), mode="RGB", colour="red", **options):
    buffer = io.BytesIO()
    Image.new(mode, size, colour).save(buffer, kind, **options)
    return buffer.getvalue()


def _dictionary(plain):
    return DictionaryObject(
        {NameObject(k): _dictionary(v) if isinstance(v, dict) else NameObject(v) for k, v in plain.items()}
    )
