"""Ways to compact a chat."""
