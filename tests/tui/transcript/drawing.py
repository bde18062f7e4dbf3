"""Pieces as plain text."""

from talos.tui.transcript.rows import drawn


def rows_of(pieces, width=40):
    return [row for piece in pieces for row in drawn(piece, width)]


def lines_of(pieces, width=40):
    return [row.text.rstrip() for row in rows_of(pieces, width)]


def look_of(pieces, text):
    return next(look for row in rows_of(pieces, 80) for each, look in row.spans if each.strip() == text)
