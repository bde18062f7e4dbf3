"""tiktoken, in a process of its own: it takes 75 MB, and holds the interpreter's lock while it loads."""

import asyncio
import hashlib
import json
import os
import sys
from pathlib import Path

ENCODING = "o200k_base"
SECONDS = 30
_PIECE = 4_000
"""Characters at a time. One long run of spaces or letters takes quadratic time, or panics."""
_VOCABULARY = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"


async def tokenize(texts: list[str], cache: Path, offline: bool) -> list[int] | None:
    """None where the vocabulary cannot be had."""
    folder = Path(os.environ.get("TIKTOKEN_CACHE_DIR") or cache / "tiktoken")
    if offline and not (folder / hashlib.sha1(_VOCABULARY.encode()).hexdigest()).exists():
        return None
    worker = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", __file__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=os.environ | {"TIKTOKEN_CACHE_DIR": str(folder)},
    )
    try:
        output, _ = await worker.communicate(json.dumps(texts).encode())
    finally:
        if worker.returncode is None:
            worker.kill()
            await worker.wait()
    return None if worker.returncode else list(json.loads(output))


def _work() -> None:
    import signal

    import tiktoken

    os.nice(19)
    signal.alarm(SECONDS)
    texts = json.load(sys.stdin)
    encode = tiktoken.get_encoding(ENCODING).encode_ordinary
    print([sum(len(encode(text[n : n + _PIECE])) for n in range(0, len(text), _PIECE)) for text in texts])


if __name__ == "__main__":
    _work()
