from talos.tui.transcript.blocks import Reply
from talos.tui.transcript.selection import Point, Selection
from talos.tui.transcript.viewport import Viewport


def viewport(*texts):
    view = Viewport(follows=True)
    view.blocks = [Reply(text) for text in texts]
    view.resize(40, 10)
    return view


def seen(view):
    return [row.text.strip() for _, row in view.visible()]


def test_only_what_is_in_view_is_drawn():
    view = viewport(*(f"reply {n}" for n in range(5000)))
    assert seen(view)[-1] == "reply 4999"
    assert sum("pieces" in vars(block) for block in view.blocks) <= 10


def test_scrolling_passes_every_row_once_and_follows_again_at_the_end():
    view = viewport(*(f"a{n}\nb{n}\n\nc{n}" for n in range(9)))
    every = [row.text.strip() for _, row in view.after(None)]
    view.move(-1000)
    for start in range(len(every) - 10):
        assert view.top and seen(view) == every[start : start + 10]
        view.move(1)
    assert view.top is None


def test_the_same_words_stay_at_the_top_through_any_number_of_resizes():
    view = viewport(" ".join(f"w{n}" for n in range(600)))
    view.move(-35)
    before = seen(view)
    for width in (23, 61, 30, 77, 25):
        view.resize(width, 10)
        assert before[0].split()[0] in seen(view)[0].split()
    view.resize(40, 10)
    assert seen(view) == before


def test_a_selection_has_whole_lines_and_no_margins():
    line = "result = " + " + ".join(f"term_{n}" for n in range(20))
    view = viewport(f"Words {'and words ' * 9}end.\n```py\n{line}\n    pass\n```")
    rows = list(view.after(None))
    selection = Selection(Point(rows[-1][0], 99), Point(rows[0][0], 0))
    assert selection.text(view) == f"Words {'and words ' * 9}end.\n\n{line}\n    pass"
