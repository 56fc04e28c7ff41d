from glob import glob

from setuptools import find_packages, setup

NAME = "geo_perception"
PC = "platform_machine == 'x86_64'"
# Third-party builds, for tests and trials. A robot uses its own ROS.
ROS_WHEELS = [
    "ros-jazzy-rclpy[fastrtps]==7.1.6",
    "ros-jazzy-diagnostic-msgs",
    "ros-jazzy-geometry-msgs",
    "ros-jazzy-sensor-msgs",
]
TRAINING = ["torch>=2.9", "transformers>=4.56"]  # the first with Muon, and with DINOv3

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
    install_requires=[
        "click>=8",
        "jinja2>=3",
        "matplotlib>=3.6",
        "natsort>=8",
        "numba>=0.59",
        "numpy>=1.21",
        "onnx>=1.17",
        "onnxruntime>=1.18",
        "onnxscript>=0.5",
        "opencv-python-headless>=4.5",
        "openvino>=2026.0",
        "openvino-telemetry>=2026.5",  # honours the opt-out that the package sets
        "pillow>=9",
        "pyyaml>=5.4",
        "safetensors>=0.4",
        "scipy>=1.8",
        "torch>=2.6",
        "tqdm>=4.60",
        "trimesh>=5",
    ],
    extras_require={
        "ros": ROS_WHEELS,
        "train": TRAINING,
        "render-cuda": ["numba-cuda[cu13]"],
        "surface": [],
        "tensorrt": [f"tensorrt>=10.3; {PC}"],  # JetPack brings its own
        "test": [
            *TRAINING,
            "numba-cuda[cu13]",
            f"point-cloud-utils; {PC}",
            "pytest>=8",
            "rosbags",
            f"tensorrt-rtx-cu13-libs; {PC}",
            f"tensorrt-rtx-cu13-bindings; {PC}",
        ],
    },
    entry_points={
        "console_scripts": [
            f"geo-perception = {NAME}.cli.main:main",
            f"omni_depth = {NAME}.nodes.omni_depth:main",
            f"robust_estimator = {NAME}.nodes.robust_estimator:main",
        ]
    },
)
