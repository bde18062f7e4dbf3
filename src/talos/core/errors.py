"""The failures that talos explains, without a traceback."""


class TalosError(Exception):
    """Its text is for the user: it names the cause and the way out."""


class ToolError(TalosError):
    """A call that cannot be carried out. Its text is the model's result, and says how to recover."""


class ProviderError(TalosError):
    """A request that failed for good, after any retries."""


class WindowOverflow(ProviderError):
    """The server refused a request as too long. The numbers are those that its answer gave."""

    def __init__(self, text: str, window: int | None = None, tokens: int | None = None) -> None:
        super().__init__(text)
        self.window = window
        self.tokens = tokens


class PayloadRefused(ProviderError):
    """The server refused a request for its size in bytes, or for an image in it."""
