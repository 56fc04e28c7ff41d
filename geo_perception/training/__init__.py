"""Training on rendered scenes."""
