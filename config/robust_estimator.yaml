# Copy this file, change what you need, and pass it as params_file:=... The values shown are the defaults.
# `ros2 param describe /robust_estimator NAME` says more.
/**/robust_estimator:
  ros__parameters:
    autostart: true
    threads: 0  # one for each core
    max_matches: 100000
    max_pending: 256
    budget_s: 0.0  # none
