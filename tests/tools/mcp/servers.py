"""Setting up the stand-in server, and watching its process."""

import asyncio
import subprocess
import sys
from pathlib import Path


def stand_in(project, *ways, **settings):
    script = Path(__file__).with_name("stand_in.py")
    return {"command": sys.executable, "args": ["-S", str(script), str(project / "pid"), *ways], **settings}


async def ended(pid):
    async with asyncio.timeout(30):
        while subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout.strip()[:1] not in b"Z":
            await asyncio.sleep(0.05)
    return True
