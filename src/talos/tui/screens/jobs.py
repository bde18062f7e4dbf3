"""The commands that the model has started in the background: their output, and a key to stop one."""

from collections.abc import Sequence
from functools import partial

from talos.documents.display import one_line
from talos.tui.action import Host
from talos.tui.panel.keys import Key
from talos.tui.screens.picker import Choice, Picker, current

REFRESH_SECONDS = 1


class Jobs(Picker[int]):
    typing = searchable = False
    empty = "No jobs. The model starts one for a command that keeps running, such as a server."

    def on_mount(self) -> None:
        self.set_interval(REFRESH_SECONDS, self.reload)

    async def choices(self, query: str) -> Sequence[Choice]:
        return [
            Choice(job.number, f"{job.number}  {one_line(job.command[:500])}", job.state, current(job.running))
            for job in reversed(self.host.chat.jobs)
        ]

    async def preview(self, value: int) -> tuple[str, str]:
        lines = self.host.chat.jobs[value - 1].output.splitlines()
        room = self.document.size.height if self.document else 0
        return "\n".join(lines[-room:]) or "No output yet.", "text"

    def offers(self, value: int | None) -> list[Key]:
        if value is None or not self.host.chat.jobs[value - 1].running:
            return []
        return [Key("d", "stop", partial(self.host.chat.stop_job, value))]


async def browse(host: Host, _: str) -> None:
    await host.show(Jobs(host, "Background jobs", "With their last lines. They end when you leave this chat."))
