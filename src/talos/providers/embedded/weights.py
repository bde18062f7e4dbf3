"""From the name of an embedded model to its file, and to where that file can be fetched."""

import importlib.util
import os
import re
from pathlib import Path
from urllib.parse import quote

from talos.core.errors import ProviderError
from talos.core.messages import Frozen
from talos.settings.folders import folder

HUB = "https://huggingface.co"
HUB_FILE = r"(\w[\w.-]*/\w[\w.-]*)/((?:\w[\w.+-]*/)*\w[\w.+-]*\.gguf)"


class Named(Frozen, frozen=True):
    file: str
    """OWNER/REPOSITORY/FILE on the hub."""
    revision: str
    sha256: str
    size: int
    about: str
    native_calls: bool


NAMED = {
    "smollm3-3b": Named(
        "ggml-org/SmolLM3-3B-GGUF/SmolLM3-Q4_K_M.gguf",
        "4965cb60b150737b68a0408c36aeefb65078f894",
        "8334b850b7bd46238c16b0c550df2138f0889bf433809008cc17a8b05761863e",
        1_915_305_312,
        "SmolLM3 3B (Apache-2.0) runs on a CPU, in about 4.5 GB of memory. It is a way to try talos, not to get work "
        "done: it can read and edit a file that you point it to, but gets even small fixes wrong and then claims "
        "success. Check what it does.",
        native_calls=False,
    ),
    "qwen3-4b": Named(
        "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
        "a06e946bb6b655725eafa393f4a9745d460374c9",
        "3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597",
        2_497_281_120,
        "Qwen3 4B Instruct (Apache-2.0) is larger and slower than the default, and trained to call tools. It needs "
        "about 6 GB of memory. It has not been tried with talos.",
        native_calls=True,
    ),
}
DEFAULT = "smollm3-3b"


class Weights(Frozen, frozen=True):
    path: Path
    url: str = ""
    """Empty for a file of the user's own."""
    sha256: str = ""
    """Empty where only the hub knows it."""

    @property
    def partial(self) -> Path:
        return self.path.with_name(f"{self.path.name}.part")


def weights(model: str) -> Weights:
    """`model` is one of NAMED, a path, or OWNER/REPOSITORY/FILE.gguf."""
    own = Path(os.path.expanduser(model))  # noqa: PTH111 (Path's raises for an unknown user)
    if model not in NAMED and os.path.isfile(own):  # noqa: PTH113 (Path's raises for a name that is too long)
        return Weights(own.absolute())
    named = NAMED.get(model)
    found = re.fullmatch(HUB_FILE, named.file if named else model, re.IGNORECASE)
    if not found:
        raise ProviderError(
            f"There is no file {model}. After local/ write the path of a GGUF file (local//full/path.gguf), "
            f"OWNER/REPOSITORY/FILE.gguf on Hugging Face, or one of {', '.join(NAMED)}."
        )
    hub = (os.environ.get("HF_ENDPOINT") or HUB).rstrip("/")
    revision, sha256 = (named.revision, named.sha256) if named else ("main", "")
    return Weights(_store() / found[0], f"{hub}/{found[1]}/resolve/{revision}/{quote(found[2])}", sha256)


def runnable(model: str) -> Path:
    """Its file. Raises ProviderError with what keeps it from running."""
    require_engine()
    path = weights(model).path
    try:
        with path.open("rb") as file:
            if file.read(4) == b"GGUF":
                return path
    except FileNotFoundError:
        raise ProviderError(
            f"local/{model} is not downloaded. Choose it with /model, or run `talos models download {model}`."
        ) from None
    except OSError as error:
        raise ProviderError(f"Could not read {path}: {error.strerror}. Check its permissions.") from error
    raise ProviderError(f"{path} is not a GGUF file. Convert the model with llama.cpp, or fetch one.")


def downloaded() -> list[str]:
    names = {named.file: name for name, named in NAMED.items()}
    files = sorted(path.relative_to(_store()).as_posix() for path in _store().rglob("*.gguf"))
    return [names.get(file, file) for file in files]


def has_engine() -> bool:
    return importlib.util.find_spec("xllamacpp") is not None


def require_engine() -> None:
    if not has_engine():
        raise ProviderError(
            "Embedded models need the extra `local`. Install talos again with `pip install '.[local]'`."
        )


def _store() -> Path:
    return folder("cache") / "gguf"
