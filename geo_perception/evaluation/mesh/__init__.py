"""A mesh or cloud against the true surface. `scoring.score_mesh` is the way in."""
