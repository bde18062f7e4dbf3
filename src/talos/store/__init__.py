"""Everything that talos keeps, in one SQLite file."""
