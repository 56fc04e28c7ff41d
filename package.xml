<?xml version="1.0"?>
<package format="3">
  <name>geo_perception</name>
  <version>0.1.0</version>
  <description>360° depth from a fisheye rig and robust two-view geometry, as a library, a command and ROS 2 nodes</description>
  <maintainer email="maintainers@example.com">geo_perception maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geo_perception_interfaces</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>

  <!-- The network's runtimes and trimesh come from pip, as setup.py lists them: a Jetson needs its own builds. -->
  <exec_depend>python3-click</exec_depend>
  <exec_depend>python3-jinja2</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-natsort</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>ament_index_python</test_depend>
  <test_depend>cv_bridge</test_depend>
  <test_depend>lifecycle_msgs</test_depend>
  <test_depend>message_filters</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
