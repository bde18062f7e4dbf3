"""The context panel: what the model reads, the facts to keep and the versions of its notes."""
