"""The chat on the screen, and the pager, Markdown and diff drawing that other screens share."""
