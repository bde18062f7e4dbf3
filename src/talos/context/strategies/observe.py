"""`observe`: each compaction appends to a log of observations, which a reflector prunes when it grows long."""

import re
from datetime import datetime

from talos.context.strategies import Job, Outcome, prompt_text
from talos.core.errors import TalosError

_CURRENT = re.compile(r"^[\W_]*(Current task|Suggested continuation)[*_ ]*:[*_ ]*(.*)\n?", re.MULTILINE | re.IGNORECASE)
_LINE = re.compile(r"(?:[-*•] +|\d+\. +)?(?P<mark>[🔴🟡🟢])? *(?:\(?(?P<time>\d\d?:\d\d)[-–\d:]*\)?)? *(?P<text>.*)")
_HEADING = re.compile(r"#.*|```.*|[\w *]{0,30}:\**|")
_DATE = re.compile(r"^Date: .*", re.MULTILINE)


class Observe:
    async def compact(self, job: Job) -> Outcome:
        answer = await job.ask(prompt_text("observe", job.words, job.focus, job.requests))
        log = _CURRENT.sub("", job.summary).strip()
        last = datetime.fromtimestamp(max(placed.at for placed in job.history[: job.cut]))
        new = [line for line in _observations(_CURRENT.sub("", answer), last) if line.partition(") ")[2] not in log]
        limit = job.budget.observations
        if log and len(log) + sum(map(len, new)) > limit:
            words = min(limit // 14, job.budget.reserve // 3)  # half of the limit, so that it lasts a while
            reflected = await job.ask_about(prompt_text("reflect", words, job.focus), log)
            if len(reflected) >= len(log):
                raise TalosError("The reflector's log was no shorter than the one that it was given.")
            log = _CURRENT.sub("", reflected).strip()
        date = f"Date: {last:%A %Y-%m-%d}"
        heading = [date] if new and _DATE.findall(log)[-1:] != [date] else []
        current = [f"{name.capitalize()}: {text}" for name, text in _CURRENT.findall(answer) if text.strip()]
        return Outcome("\n".join(filter(None, [log, *heading, *new, *current])))


def _observations(answer: str, when: datetime) -> list[str]:
    """Each line with a mark and a time, which small models leave out."""
    lines = (_LINE.match(line.strip()) for line in _DATE.sub("", answer).splitlines())
    found = (line for line in lines if line and not _HEADING.fullmatch(line["text"]))
    return [f"{line['mark'] or '🟡'} ({line['time'] or f'{when:%H:%M}'}) {line['text']}" for line in found]
