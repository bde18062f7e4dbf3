"""A small MCP server on stdio that starts at once, and misbehaves on request. Its argument is a file for its pid."""

import json
import os
import signal
import sys
import time
from pathlib import Path

PICTURE = os.environ.get("PICTURE", "")
TOOLS = [
    {"name": name, "description": f"The {name} tool. More words.", "inputSchema": {"type": "object"}}
    for name in ("environment", "crash", "hang", "picture", "fail")
]
TOOLS[0]["annotations"] = {"readOnlyHint": True}
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}, "note": {"type": "string"}}, "required": ["id"]}
TOOLS += [
    {
        "name": f"update_customer_record_{n}",
        "description": f"Updates record {n}. " + "Detail. " * 9,
        "inputSchema": SCHEMA,
    }
    for n in range(95)
]


def call(name, arguments):
    if name == "crash":
        sys.exit("out of cheese")
    if name == "picture":
        return {"content": [{"type": "image", "data": PICTURE, "mimeType": "image/png"}]}
    text = json.dumps(dict(os.environ) if name == "environment" else arguments)
    return {"content": [{"type": "text", "text": text}], "isError": name == "fail"}


def answer(method, params):
    if method == "initialize":
        about = {"name": "stand-in", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        page = {"tools": TOOLS[50:]} if params.get("cursor") else {"tools": TOOLS[:50], "nextCursor": "2"}
        return {"result": {"tools": TOOLS, "nextCursor": "2"} if "endless" in sys.argv else page}
    if method == "tools/call":
        return {"result": call(params["name"], params.get("arguments"))}
    return {"error": {"code": -32601, "message": "Method not found"}}


if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
Path(sys.argv[1]).write_text(str(os.getpid()))
print("a banner that is not JSON", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    if "id" in request and params.get("name") != "hang" and "mute" not in sys.argv:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer(request["method"], params)), flush=True)
if "stubborn" in sys.argv:
    time.sleep(60)
