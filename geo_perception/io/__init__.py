"""Calibrations, images and messages, in and out, with no ROS installed."""
