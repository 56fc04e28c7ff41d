# Four 200° fisheye cameras, facing outwards on a 0.2 m square. docs/calibration.md lists every field.
# Positions and angles are in the robot's frame: x forward, y left, z up.
format_version: 1
cameras:
  - name: front
    width: 1280
    height: 1024
    lens: &fisheye {model: kannala_brandt, fx: 290, fy: 290, cx: 639.5, cy: 511.5, k: [0.01, -0.002, 0, 0]}
    # Or, in place of width, height and lens, a file of one camera in any supported format:
    # calibration: front_camera_info.yaml
    fov_deg: 200
    position_m: [0.1, 0, 0.5]
    link_rpy_deg: [0, 0, 0]  # as a URDF's camera_link: zeros look forward, upright; positive pitch looks down
    # mask: front_mask.png   # white is usable; paint the robot's own body black

  - name: left
    width: 1280
    height: 1024
    lens: *fisheye
    fov_deg: 200
    position_m: [0, 0.1, 0.5]
    link_rpy_deg: [0, 0, 90]

  - name: back
    width: 1280
    height: 1024
    lens: *fisheye
    fov_deg: 200
    position_m: [-0.1, 0, 0.5]
    link_rpy_deg: [0, 0, 180]

  - name: right
    width: 1280
    height: 1024
    lens: *fisheye
    fov_deg: 200
    position_m: [0, -0.1, 0.5]
    link_rpy_deg: [0, 0, -90]
