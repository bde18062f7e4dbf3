import subprocess
import sys

import pytest

from talos.documents.files import Unreadable
from talos.documents.text import BOM, decode, decoded, encoding_of

FRENCH = "# Règles\nToujours écrire les tests, même après un été.\n"
SAVED = [
    (FRENCH, "utf-8", ""),
    (FRENCH, "latin-1", ""),
    (FRENCH, "utf-16-le", ""),
    ("日本語のテキストです。これはテストです。\n", "shift_jis", ""),
    *((FRENCH, codec, BOM) for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
]


@pytest.mark.parametrize(("text", "codec", "mark"), SAVED)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved_and_encodes_back(text, codec, mark, ending):
    data = (mark + text.replace("\n", ending)).encode(codec)
    assert decode(data, "a") == text
    found = encoding_of(data, "a")
    assert data.decode(found).encode(found) == data


def test_a_file_of_two_encodings_loads_and_encodes_back():
    data = FRENCH.encode() * 20 + b"caf\xe9\n"
    assert decode(data, "a").count("les tests") == 20
    found = encoding_of(data, "a")
    assert data.decode(found, "surrogateescape").encode(found, "surrogateescape") == data


@pytest.mark.parametrize("text", ["price: 5 €\n", "Don’t push.\n", "Größe prüfen\n", "Use “smart” quotes – always.\n"])
def test_a_short_windows_file_reads_rightly(text):
    assert decode(text.encode("cp1252"), "a") == text


@pytest.mark.parametrize(("text", "codec", "mark"), SAVED)
def test_only_a_guessed_encoding_is_in_doubt(text, codec, mark):
    assert bool(decoded((mark + text).encode(codec), "a").doubts("a")) != codec.startswith("utf")


def test_a_latin1_byte_far_into_a_file_is_found():
    assert decode(b"plain text line\n" * 20_000 + b"caf\xe9\n", "a").endswith("café\n")


@pytest.mark.parametrize("data", [bytes(range(256)), b"\x7fELF\2\1\1" + bytes(60), bytes(100)])
def test_a_binary_file_is_refused_by_name(data):
    with pytest.raises(Unreadable, match=r"a\.out is a binary file"):
        decode(data, "a.out")


def test_reading_utf8_loads_no_heavy_library(tmp_path):
    (tmp_path / "a").write_text(FRENCH)
    code = (
        "import pathlib, sys; from talos.documents.load import load; load(pathlib.Path('a'), 'a');"
        "print({'chardet', 'pypdf', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"
