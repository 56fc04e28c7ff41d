"""Geometry for robots from cameras alone."""
