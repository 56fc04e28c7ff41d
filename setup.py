from glob import glob

from setuptools import find_packages, setup

NAME = "geo_perception"
ROS_WHEELS = [
    "ros-jazzy-rclpy[fastrtps]==7.1.6",
    "ros-jazzy-diagnostic-msgs",
    "ros-jazzy-geometry-msgs",
    "ros-jazzy-sensor-msgs",
]

setup(
    name=NAME,
    version="0.1.0",
    description="360° depth from a fisheye rig, as a library, a command and a ROS 2 node",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={"": ["py.typed", "*.safetensors", "*.html"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    install_requires=["numpy>=1.21"],
    extras_require={"ros": ROS_WHEELS},
    entry_points={
        "console_scripts": [
            f"geo-perception = {NAME}.cli.main:main",
            f"omni_depth = {NAME}.nodes.omni_depth:main",
        ]
    },
)
