"""Settings: their shape, their layers and their files."""
