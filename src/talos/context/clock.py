"""The time as the model is told it: coarse, so that it seldom changes."""

from datetime import datetime, timedelta

MINUTES = 10


def time_window(now: float) -> str:
    moment = datetime.fromtimestamp(now).astimezone()
    start = moment.replace(minute=moment.minute - moment.minute % MINUTES)
    end = start + timedelta(minutes=MINUTES)
    return f"Time: {start:%A %Y-%m-%d}, {start:%H:%M}-{end:%H:%M} {start:%Z}. Use the shell for the exact time."
