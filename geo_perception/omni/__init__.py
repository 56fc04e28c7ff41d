"""A fisheye rig to 360° range."""
