import io
import random

import pytest
from PIL import Image

from talos.documents.files import TooLarge, Unreadable
from talos.documents.images import MAX_SENT_BYTES
from talos.documents.load import load
from tests.documents.samples import image, pdf


@pytest.fixture
def loaded(tmp_path):
    """Under a name without a suffix, since the content decides."""

    def run(data, *arguments, **options):
        (tmp_path / "file").write_bytes(data)
        return load(tmp_path / "file", "file", *arguments, **options)

    return run


def pixel(attachment):
    return Image.open(io.BytesIO(attachment.data)).getpixel((0, 0))


@pytest.mark.parametrize(
    ("first", "last", "name", "text"),
    [(2, 3, "file:2-3", "b\nc"), (2, 2, "file:2", "b"), (3, None, "file:3-", "c\nd"), (4, 99, "file:4-99", "d")],
)
def test_a_range_takes_those_lines(loaded, first, last, name, text):
    attachment = loaded(b"a\r\nb\r\nc\r\nd\r\n", first=first, last=last)
    assert (attachment.name, attachment.text) == (name, text)


@pytest.mark.parametrize(("first", "last", "cause"), [(3, 4, "no line 3: it has 2"), (2, 1, "lower"), (0, 1, "from 1")])
def test_an_impossible_range_is_explained(loaded, first, last, cause):
    with pytest.raises(Unreadable, match=cause):
        loaded(b"a\nb\n", first=first, last=last)


def test_a_pdf_is_its_numbered_pages(loaded):
    data = pdf("alpha", "", "gamma")
    assert loaded(data).text == "[page 1]\nalpha\n[page 2]\n(no text)\n[page 3]\ngamma\n"
    assert loaded(data, first=3, last=3).text == "[page 3]\ngamma\n"
    assert loaded(data, 5).text == "[page 1]\nalpha\n"


def test_a_pdf_that_only_forbids_changes_is_read(loaded):
    assert "alpha" in loaded(pdf("alpha", password="")).text


@pytest.mark.parametrize(
    ("data", "cause"),
    [(image("PDF"), "scanned"), (pdf("a", password="x"), "encrypted"), (pdf("a")[:200], "broken")],
    ids=["scanned", "encrypted", "broken"],
)
def test_a_pdf_without_readable_text_names_the_cause_and_prints_nothing(loaded, data, cause, caplog):
    with pytest.raises(Unreadable, match=f"file .*{cause} PDF"):
        loaded(data)
    assert caplog.records == []


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF"])
def test_every_image_is_sent_as_png_or_jpeg(loaded, kind):
    attachment = loaded(image(kind))
    sent = Image.open(io.BytesIO(attachment.data))
    assert attachment.media_type == sent.get_format_mimetype() == ("image/jpeg" if kind == "JPEG" else "image/png")
    assert sent.size == (attachment.width, attachment.height) == (40, 20)


def test_a_large_image_is_scaled_to_the_limits(loaded):
    assert loaded(image(size=(4000, 100))).height == 50
    noise = io.BytesIO()
    Image.frombytes("RGB", (1200, 1000), random.Random(1).randbytes(3_600_000)).save(noise, "BMP")
    assert len(loaded(noise.getvalue()).data) <= MAX_SENT_BYTES


def test_a_photo_is_turned_upright_and_loses_its_metadata(loaded):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Camera maker"})
    attachment = loaded(image("JPEG", exif=exif, comment="my street"))
    assert (attachment.width, attachment.height) == (20, 40)
    assert b"Camera maker" not in attachment.data
    assert b"my street" not in attachment.data


def test_clear_pixels_become_white_and_deep_greys_stay_grey(loaded):
    assert pixel(loaded(image(mode="RGBA", colour=(0, 0, 0, 0)))) == (255, 255, 255)
    assert pixel(loaded(image(mode="I;16", colour=32768))) == (128, 128, 128)


def test_an_image_of_too_many_pixels_is_refused(loaded):
    with pytest.raises(TooLarge, match="pixels"):
        loaded(image(size=(10_000, 9_000), mode="1", colour=0))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "pdf"])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(loaded, kind):
    whole, seeded, refused = pdf("alpha") if kind == "pdf" else image(kind), random.Random(7), 0
    for _ in range(25):
        data = bytearray(whole[: seeded.randrange(len(whole) // 2, 2 * len(whole))])
        data[seeded.randrange(14, len(data))] = seeded.randrange(256)
        try:
            loaded(bytes(data))
        except Unreadable:
            refused += 1
    assert refused
