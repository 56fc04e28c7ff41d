# Copy this file, change what you need, and pass it as params_file:=... The values shown are the defaults.
# `ros2 param describe /omni_depth NAME` says more. A list can't mix 0 with 0.5: write 0.0.
/**/omni_depth:
  ros__parameters:
    autostart: true

    # The rig
    calibration: ""  # empty: camera_info and /tf_static
    masks: ""
    cameras: 4  # only without a calibration file
    rig_check_period_s: 60.0  # between checks of the calibration against the images; 0.0 turns them off

    # Inputs
    # image_topics: [front/image_raw, right/image_raw, back/image_raw, left/image_raw]
    compressed: false
    side_by_side: false
    sync_tolerance_s: 0.01
    sync_timeout_s: 0.5

    # Frames
    frame_id: omni_rig
    base_frame: ""
    # mounting: [0.0, 0.0, 0.8, 0.0, 0.0, 0.0]  # x, y, z, roll, pitch, yaw in base_frame

    # Outputs
    scan_min_height_m: -0.2  # from the rig centre; keep it above the floor
    scan_max_height_m: 0.2
    scan_max_range_m: 10.0
    view_fov_deg: 90.0

    # The estimator
    preset: quality
    backend: auto
