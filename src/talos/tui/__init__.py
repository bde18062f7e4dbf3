"""The terminal app. No other package imports Textual."""
