"""Choosing the model, its effort and its persona."""

from collections.abc import Sequence
from functools import partial

from rich.filesize import decimal

from talos.agent.models import Offer
from talos.tui.action import Host
from talos.tui.panel.figures import short
from talos.tui.panel.keys import Key
from talos.tui.screens.picker import Choice, Picker, current, matching, pick
from talos.tui.screens.progress import Report, wait
from talos.tui.screens.reader import confirm

SET_UP = "/setup"


class Models(Picker[str]):
    previews = False
    placeholder = "Type to search, or give any PROVIDER/NAME"

    def __init__(self, host: Host, title: str, now: str, extra: Choice, offers: Sequence[Offer] = ()) -> None:
        super().__init__(host, title, classes="large single short")
        self.wanted = self._now = now
        self._extra, self._offers = extra, offers
        self._asking = not offers

    def on_mount(self) -> None:
        if self._asking:
            self.run_worker(self.guarded(self._ask()))

    async def choices(self, query: str) -> Sequence[Choice]:
        offers = self._offers
        listed = [Choice(offer.name, offer.name, _terms(offer), current(offer.name == self._now)) for offer in offers]
        names = {offer.name for offer in offers}
        if self._now and self._now not in names:
            listed.insert(0, Choice(self._now, self._now, mark=current(True)))
        found = sorted(matching([self._extra, *listed], query), key=lambda choice: choice.label != query)
        if "/" in query.strip("/") and " " not in query and query not in names | {self._now}:
            found.append(Choice(query, query, "as typed", current(False)))
        return found

    def tally(self, choices: Sequence[Choice]) -> str:
        return "asking the providers…" if self._asking else "window, and $ per million tokens in / out"

    def offers(self, value: str | None) -> list[Key]:
        return [] if value is None else [Key("enter", "use", partial(self.close, value))]

    async def _ask(self) -> None:
        """This can take seconds, in which a name can already be typed."""
        try:
            self._offers = await self.host.chat.models.offers()
        finally:
            self._asking, self.from_top = False, bool(self.search.value)
            self.reload()


def _terms(offer: Offer) -> str:
    if offer.input_price is not None and offer.output_price is not None and not offer.local:
        price = f"${offer.input_price:.3g} / ${offer.output_price:.3g}"
    else:
        price = "local" if offer.local else "price unknown"
    return f"{offer.note}  {short(offer.window) if offer.window else '?':>5} {price:>16}"


async def choose(host: Host, now: str, offers: Sequence[Offer] = ()) -> str | None:
    another = Choice(SET_UP, "Add a key, a server or a local model…", mark=current(False))
    return await host.show(Models(host, "Model", now, another, offers))


async def use(host: Host, name: str) -> bool:
    """Make it this chat's model and the default, unless the user turns down its download."""
    if not await _fetched(host, name):
        return False
    await host.chat.set_model(name)
    await host.chat.models.remember(name)
    host.say(f"The model is now {name}, also for new chats.")
    return True


async def _fetched(host: Host, name: str) -> bool:
    download = await host.chat.models.pending_download(name)
    if download is None:
        return True
    rest = f"\n{decimal(download.have)} of it is here already." if download.have else ""
    text = f"{decimal(download.size)} from {download.source}{rest}\n\n{download.about}".strip()
    if not await confirm(host, f"Download {name}?", f"{text}\n\nIt is kept as:\n{download.path}", "download"):
        return False

    async def fetch(report: Report) -> bool:
        await host.chat.models.download(
            name, lambda have, size: report(have, size, f"{decimal(have)} of {decimal(size)}")
        )
        return True

    if await wait(host, f"Downloading {name}", "Connecting…", fetch):
        return True
    host.say("The download has stopped. Choose the model again to go on from there.")
    return False


async def model(host: Host, text: str) -> None:
    name = text or await choose(host, host.chat.model or "")
    if name == SET_UP:
        host.perform("setup")
    elif name:
        await use(host, name)


async def summary_model(host: Host, text: str) -> None:
    now = host.chat.settings.context.summary_model or ""
    same = Choice("", "The same as the chat", "shares its cache", current(not now))
    picker = None if text else Models(host, "Summary model", now, same)
    name = await host.show(picker) if picker else text
    if name == "" or (name and await _fetched(host, name)):
        await host.chat.set_context(summary_model=name or None)
        host.flash(f"Summaries are written by {name or 'the same model as the chat'}")


async def effort(host: Host, text: str) -> None:
    now = host.chat.settings.effort or "default"
    choices = [Choice(level, level, mark=current(level == now)) for level in ("default", *host.chat.models.efforts)]
    about = "More effort means longer thinking, at a higher cost. A change starts the cache afresh."
    if not host.chat.models.efforts:
        about = "This model lists no levels of effort."
    if level := text or await pick(host, "Effort", choices, about=about, at=now):
        await host.chat.set_effort("" if level == "default" else level)
        host.flash(f"Effort: {level}")


async def persona(host: Host, text: str) -> None:
    settings = host.chat.settings
    now = settings.persona or "none"
    choices = [Choice("none", "none", mark=current(now == "none"))] + [
        Choice(name, name, persona.model or "", current(name == now), " ".join(persona.fragments))
        for name, persona in settings.personas.items()
    ]
    about = "A personality, with examples and a model. Define one as [personas.NAME] in config.toml."
    if name := text or await pick(host, "Persona", choices, about=about, at=now):
        await host.chat.set_persona(name if name in settings.personas or name != "none" else "")
        host.flash(f"Persona: {name}")
