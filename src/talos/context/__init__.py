"""What the model reads: how it is put together, measured and kept in bounds."""
