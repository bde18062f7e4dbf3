"""Writes the smallest model that llama.cpp runs: one layer of zeros, and a token for each byte."""

import math
import struct

WIDTH, TRAINED = 32, 2048
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
FIELDS = {
    "general.architecture": "llama",
    "llama.context_length": TRAINED,
    "llama.embedding_length": WIDTH,
    "llama.feed_forward_length": WIDTH,
    "llama.block_count": 1,
    "llama.attention.head_count": 1,
    "llama.attention.layer_norm_rms_epsilon": 1e-5,
    "tokenizer.ggml.model": "llama",
    "tokenizer.ggml.add_space_prefix": False,
    "tokenizer.ggml.tokens": TOKENS,
    "tokenizer.ggml.token_type": [2, 3, 3, *[6] * 256],  # unknown, control, byte
}
SQUARES = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
TENSORS = {
    "token_embd": (WIDTH, len(TOKENS)),
    **dict.fromkeys(("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"), (WIDTH,)),
    **{f"blk.0.{name}": (WIDTH, WIDTH) for name in SQUARES},
}
KINDS = {int: 4, float: 6, bool: 7, str: 8, list: 9}
SIGNED = 5


def packed(value):
    if isinstance(value, str):
        return struct.pack("<Q", len(value)) + value.encode()
    if isinstance(value, list):
        kind = KINDS[str] if isinstance(value[0], str) else SIGNED
        return struct.pack("<IQ", kind, len(value)) + b"".join(map(packed, value))
    return struct.pack({int: "<I", float: "<f", bool: "?"}[type(value)], value)


def write_model(path):
    head, size = struct.pack("<4sIQQ", b"GGUF", 3, len(TENSORS), len(FIELDS)), 0
    for name, value in FIELDS.items():
        head += packed(name) + packed(KINDS[type(value)]) + packed(value)
    for name, shape in TENSORS.items():
        head += packed(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, size)
        size += 4 * math.prod(shape)
    path.write_bytes(head + bytes(-len(head) % 32 + size))
    return path
