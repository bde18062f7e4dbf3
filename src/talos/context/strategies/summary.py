"""`summary`: each version replaces the last."""

from talos.context.strategies import Job, Outcome, prompt_text


class Summary:
    async def compact(self, job: Job) -> Outcome:
        # Said after the new requests, since a small model keeps to whichever it read last.
        earlier = " Your summary replaces the earlier one, so carry that over too." if job.summary else ""
        reminder = f'{job.requests}\nBegin with "Goal:".{earlier}'
        return Outcome(await job.ask(prompt_text("summary", job.words, job.focus, reminder)))
