"""Running a command so that a signal lets it stop its processes and finish its log."""

import asyncio
import signal
from collections.abc import Awaitable


def run_until_signal(work: Awaitable[int | None]) -> int | None:
    """Its result, or the shell's code for the signal that cancelled it. A second Ctrl+C ends talos at once."""
    received: list[int] = []

    async def guarded() -> int | None:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)

        def stop(number: int, frame: object) -> None:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            received.append(number)
            if len(received) == 1 and not loop.is_closed():
                loop.call_soon_threadsafe(task.cancel)

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                # The loop's own handler wakes it whichever thread gets the signal; ours runs even while it is blocked.
                loop.add_signal_handler(number, lambda: None)
                signal.signal(number, stop)
        return await task

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        return 128 + received[0]
