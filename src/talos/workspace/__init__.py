"""The project on disk, and what may be done to it."""
