"""The blocks of the system message."""
