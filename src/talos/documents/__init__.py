"""A file's bytes as text, pages or an image, and text made safe to display."""
