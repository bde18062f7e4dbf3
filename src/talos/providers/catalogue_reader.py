"""The process that reads genai-prices: a list of questions on stdin, their answers on stdout."""

import contextlib
import json
import sys
from typing import Any

from genai_prices import types
from genai_prices.data_snapshot import get_snapshot

# OpenAI's windows include 128,000 tokens that only the reply may use.
OPENAI_INPUT = {400_000: 272_000, 1_050_000: 922_000}


def answer(question: str) -> dict[str, Any]:
    place, _, name = question.partition(" ")
    url, vendor = (place, None) if "://" in place else (None, place or None)
    # An address that the catalogue does not know may be a gateway to a vendor that it does.
    for asked in [(name, None, vendor, url)] + [(name.rpartition("/")[2], None, None, None)] * (not vendor):
        with contextlib.suppress(LookupError):
            provider, model = get_snapshot().find_provider_model(*asked)
            prices = model.prices if isinstance(model.prices, list) else [types.ConditionalPrice(prices=model.prices)]
            window = model.context_window
            if provider.id == "openai" and window:
                window = OPENAI_INPUT.get(window, window)
            return {"window": window, "rates": [_rates(price) for price in prices]}
    return {}


def _rates(price: types.ConditionalPrice) -> dict[str, Any]:
    def tiers(name: str) -> list[tuple[int, float]] | None:
        rate = getattr(price.prices, f"{name}_mtok", None)
        if isinstance(rate, types.TieredPrices):
            return [(-1, float(rate.base)), *((tier.start, float(tier.price)) for tier in rate.tiers)]
        return None if rate is None else [(-1, float(rate))]

    rates: dict[str, Any] = {name: tiers(name) or [(-1, 0.0)] for name in ("input", "output")}
    rates |= {name: tiers(name) or rates["input"] for name in ("cache_read", "cache_write")}
    match price.constraint:
        case types.StartDateConstraint(start_date=date):
            rates["since"] = date.isoformat()
        case types.TimeOfDateConstraint(start_time=start, end_time=end):
            rates["hours"] = [start.isoformat(), end.isoformat()]
    return rates


if __name__ == "__main__":
    json.dump({question: answer(question) for question in json.load(sys.stdin.buffer)}, sys.stdout)
