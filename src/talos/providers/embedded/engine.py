"""The process that serves an embedded model. It reads its orders from stdin, and ends when stdin does."""

import json
import os
import sys
import threading

import xllamacpp

# Prompts that llama.cpp may keep beside the one in use, so that a summary does not cost the chat its cache.
CACHE_MIB = 1024


def serve(path: str, window: int, slots: int, key: str) -> None:
    # llama.cpp logs to stdout too, which is for the address alone.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.n_ctx, params.n_parallel, params.cache_ram_mib = window * slots, slots, CACHE_MIB
    params.ui = params.endpoint_slots = params.warmup = False
    server = xllamacpp.Server(params)
    print(server.listening_address, file=answer, flush=True)
    threading.Event().wait()


def end_with_talos() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    orders = json.loads(sys.stdin.readline())
    threading.Thread(target=end_with_talos, daemon=True).start()
    serve(**orders)
