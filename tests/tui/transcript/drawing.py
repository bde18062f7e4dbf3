"""Pieces and the screen as plain text, and the mouse."""

from textual.events import MouseDown, MouseUp

from talos.tui.transcript.rows import drawn


def rows_of(pieces, width=40):
    return [row for piece in pieces for row in drawn(piece, width)]


def lines_of(pieces, width=40):
    return [row.text.rstrip() for row in rows_of(pieces, width)]


def look_of(pieces, text):
    return next(look for row in rows_of(pieces, 80) for each, look in row.spans if each.strip() == text)


def place(user, text):
    """Where on the screen that text starts."""
    return next((line.index(text), y) for y, line in enumerate(user.text.split("\n")) if text in line)


def transcript_lines(user):
    """What the transcript shows, without its scrollbar."""
    transcript = user.host.transcript
    return [transcript.render_line(y).text[:-1].rstrip() for y in range(transcript.size.height)]


async def mouse(user, kind, x, y):
    user.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False, x, y))
    await user.settle()


async def click(user, text):
    for kind in (MouseDown, MouseUp):
        await mouse(user, kind, *place(user, text))
