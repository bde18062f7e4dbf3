"""`summary`: each version replaces the last."""

from talos.context.strategies import Job, Outcome, prompt_text


class Summary:
    async def compact(self, job: Job) -> Outcome:
        return Outcome(await job.ask(prompt_text("summary", job.words, job.focus, job.requests)))
