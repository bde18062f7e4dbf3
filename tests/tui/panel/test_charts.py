from hypothesis import given
from hypothesis import strategies as st

from talos.core.measure import Measure, Share, Spending
from talos.core.messages import Receipt, Usage
from talos.tui.panel.charts import bar, plot


def measure(notes, messages, window=100_000, threshold=50_000):
    blocks = (Share("Notes", notes, "notes"), Share("Messages", messages, "messages"))
    return Measure(notes + messages, window, window // 10, "provider", False, blocks, 0, threshold, "server", 0, False)


def text(spans):
    return "".join(span.text for span in spans)


def test_the_bar_is_to_scale_in_the_colours_of_the_rows():
    spans = bar(measure(10_000, 20_000), 20)
    assert text(spans) == "██████····┃·······░░"
    assert [(span.text, span.look) for span in spans[:2]] == [("██", "kind-notes"), ("████", "kind-messages")]


@given(st.integers(0, 10**7), st.integers(0, 10**7), st.integers(1_000, 10**6), st.integers(1, 60))
def test_the_bar_has_its_width_however_full_the_window_is(notes, messages, window, width):
    assert len(text(bar(measure(notes, messages, window), width))) == width


def test_the_plot_keeps_its_marks_when_requests_outnumber_the_columns():
    receipts = [Receipt("m", Usage(1_000 + 100 * n), miss="expired" * (n == 30)) for n in range(100)]
    receipts += [Receipt("m", Usage(99_000), purpose="summary")]
    receipts += [Receipt("m", Usage(500), version=1)] * 100
    _, *lines = (text(row.left) for row in plot(Spending(recent=tuple(receipts)), 26, 2))
    assert lines[0].startswith("10.9k")
    assert lines[-1][6:] == "   ×      ▼         "
