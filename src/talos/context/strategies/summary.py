"""`summary`: each version replaces the last."""

from talos.context.strategies import Job, Outcome, instruction


class Summary:
    async def compact(self, job: Job) -> Outcome:
        return Outcome(await job.ask(instruction("summary", job)))
