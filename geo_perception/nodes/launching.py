"""What the launch files share: their arguments, and a Fast DDS profile that can carry large messages."""

from collections.abc import Mapping
from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def describe(executable: str, launch_file: str, **text_parameters: str) -> LaunchDescription:
    """One node. Each of `text_parameters`, given with its description, becomes an argument too."""
    arguments = text_parameters | {
        "namespace": "The namespace of the node, its topics and its services",
        "params_file": f"A parameter file like config/{executable}.yaml",
        "use_sim_time": "true to follow /clock; empty leaves it to params_file",
    }
    declared = [DeclareLaunchArgument(name, default_value="", description=text) for name, text in arguments.items()]
    kinds = {**dict.fromkeys(text_parameters, str), "use_sim_time": bool}
    config = Path(launch_file).parents[1] / "config"
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes, args=[executable, kinds, config])])


def _nodes(context: LaunchContext, executable: str, kinds: Mapping[str, type], config: Path) -> list[Node]:
    given = context.launch_configurations
    if given["params_file"] and not Path(given["params_file"]).is_file():  # launch_ros would warn, and go on without
        raise FileNotFoundError(f"params_file {given['params_file']} does not exist")
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kinds[name]) for name in kinds if given[name]
    }
    node = Node(
        package="geo_perception",
        executable=executable,
        name=executable,
        namespace=given["namespace"],
        parameters=[source for source in (given["params_file"], overrides) if source],
        additional_env=_dds_profile(context.environment, config),
        output="screen",
    )
    return [node]


def _dds_profile(environment: Mapping[str, str], config: Path) -> dict[str, str]:
    """Ours, unless the user has one; Fast DDS also reads one from the working directory."""
    if any(environment.get(name) for name in PROFILE_VARIABLES) or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists():
        return {}
    local = environment.get("ROS_LOCALHOST_ONLY") == "1"
    return {PROFILE_VARIABLES[0]: str(config / ("fastdds_images_localhost.xml" if local else "fastdds_images.xml"))}
