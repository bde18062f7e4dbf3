"""Opens the terminal app."""

from typing import Any


def run(options: dict[str, Any], prompt: str, attach: list[str]) -> int:
    from talos.tui.app import Talos

    app = Talos(options, prompt, attach)
    app.run()
    return app.return_code or 0
