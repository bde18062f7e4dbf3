"""The notes that stand for compacted messages: the parts that need no model, and their text."""
