"""The omni_depth node, with a Fast DDS profile that can carry images."""

from collections.abc import Mapping
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

CONFIG = Path(__file__).parents[1] / "config"
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def generate_launch_description() -> LaunchDescription:
    arguments = [
        ("calibration", "", "The rig's calibration file; empty leaves it to params_file, then to camera_info and TF"),
        ("namespace", "", "The namespace of the node and its topics"),
        ("params_file", "", "A parameter file like config/omni_depth.yaml"),
        ("use_sim_time", "", "true to follow /clock; empty leaves it to params_file"),
    ]
    declared = [DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    if given["params_file"] and not Path(given["params_file"]).is_file():  # launch_ros would warn, and go on without
        raise FileNotFoundError(f"params_file {given['params_file']} does not exist")
    kinds = {"calibration": str, "use_sim_time": bool}
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kinds[name]) for name in kinds if given[name]
    }
    node = Node(
        package="geo_perception",
        executable="omni_depth",
        name="omni_depth",
        namespace=given["namespace"],
        parameters=[source for source in (given["params_file"], overrides) if source],
        additional_env=_dds_profile(context.environment),
        output="screen",
    )
    return [node]


def _dds_profile(environment: Mapping[str, str]) -> dict[str, str]:
    """Ours, unless the user has one; Fast DDS also reads one from the working directory."""
    if any(environment.get(name) for name in PROFILE_VARIABLES) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return {}
    local = environment.get("ROS_LOCALHOST_ONLY") == "1"
    return {PROFILE_VARIABLES[0]: str(CONFIG / ("fastdds_images_localhost.xml" if local else "fastdds_images.xml"))}
