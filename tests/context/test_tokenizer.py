"""The estimate, and the tokenizer that replaces it."""

import os
from pathlib import Path

import pytest

from talos.context.estimate import clip, estimate
from talos.context.tokenizer import tokenize

VOCABULARY = Path(__file__).parents[3] / "shared" / "tiktoken"


async def test_offline_and_without_a_vocabulary_there_is_no_count(tmp_path, monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    assert not await tokenize(["text"], tmp_path, offline=True)


@pytest.mark.skipif(not VOCABULARY.is_dir(), reason="needs tiktoken's vocabulary")
async def test_the_estimate_is_near_the_tokenizer_which_takes_any_text(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(VOCABULARY))
    texts = [Path(os.__file__).read_text("utf-8"), "これは日本語の文章です。長い会話を要約します。" * 50]
    *counts, special, spaces = await tokenize([*texts, "<|endoftext|>", " " * 1_000_000], tmp_path, offline=True)
    assert list(map(estimate, texts)) == pytest.approx(counts, rel=0.25)
    assert special > 1 and spaces > 1


def test_a_clipped_text_keeps_its_start_and_end():
    clipped = clip(f"start {'middle ' * 5_000}end", 100)
    assert clipped.startswith("start") and clipped.endswith("end") and estimate(clipped) <= 110
