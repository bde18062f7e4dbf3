"""`truncate`: no model call. The oldest whole exchanges leave, in a step large enough for the cache to hold."""

from talos.context.cut import cut_points, tail_sizes
from talos.context.strategies import Job, Outcome


class Truncate:
    async def compact(self, job: Job) -> Outcome:
        kept = tail_sizes(job.sizes)
        target = min(job.budget.threshold // 4, kept[0] // 2)
        exchanges = (start for start in cut_points(job.history) if job.history[start].message.role == "user")
        # An exchange that is itself too long is cut inside, as by the other strategies.
        return Outcome(job.summary, next((start for start in exchanges if kept[start] <= target), job.cut))
