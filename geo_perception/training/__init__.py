"""Training, distilling and adapting networks."""
