"""Where the user writes: the text, its completions, attachments, history and queue."""
