"""Builds the package for pip and for colcon, which parses this file's output: print nothing."""

import os
import threading
from copy import copy
from glob import glob

from Cython import __version__ as cython_version
from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

if int(cython_version.split(".")[0]) < 3:
    raise SystemExit(
        f"astar_planner needs Cython 3, found {cython_version}: run pip install 'cython>=3'"
    )

NAME = "astar_planner"
SHARE = f"share/{NAME}"
IS_CHECKED = bool(os.environ.get("ASTAR_PLANNER_BOUNDS_CHECKS"))  # as `make sanitize` builds it
NODES = ("planner_node", "planner_server", "side_planner_server", "follower_node", "simulator_node")
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": IS_CHECKED,
    "wraparound": False,
    "initializedcheck": IS_CHECKED,
    "cdivision": True,
}


class BuildKernels(build_ext):
    """Runs Cython only when building, and keeps the generated C out of the source tree."""

    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or min(os.cpu_count() or 1, 4)
        self.translating = threading.Lock()  # the C compiler can run in parallel; Cython cannot

    def build_extension(self, kernel):
        with self.translating:
            [translated] = cythonize(
                [kernel], build_dir=self.build_temp, compiler_directives=DIRECTIVES, quiet=True
            )
        in_c = copy(kernel)
        in_c.sources = translated.sources
        super().build_extension(in_c)


kernels = [
    Extension(
        source.removesuffix(".pyx").replace("/", "."),
        [source],
        # Fused multiply-adds round differently, so Arm and x86-64 would give different paths.
        extra_compile_args=[
            "-ffp-contract=off",
            "-fno-math-errno",
            *(() if IS_CHECKED else ("-O3", "-g0")),
        ],
    )
    for source in sorted(glob(f"{NAME}/**/*.pyx", recursive=True))
]

setup(
    name=NAME,
    version="0.1.0",
    description="A fast, collision-checked global planner for ROS 2, Python and the shell",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["py.typed", "*.pyi"], NAME: ["demo_map/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (SHARE, ["package.xml"]),
        (f"{SHARE}/launch", glob("launch/*.launch.py")),
        (f"{SHARE}/behavior_trees", glob("behavior_trees/*.xml")),
        (f"{SHARE}/config", glob("config/*.*")),
    ],
    ext_modules=kernels,
    cmdclass={"build_ext": BuildKernels},
    install_requires=["matplotlib>=3.5", "numpy>=1.21", "pillow>=9.0", "pyyaml>=5.4", "tqdm>=4.57"],
    extras_require={"roads": ["networkx>=2.4", "osmium>=4"]},
    entry_points={
        "console_scripts": [
            f"astar-planner = {NAME}.cli.main:main",
            *(f"{node} = {NAME}.ros.{node}:main" for node in NODES),
        ]
    },
    zip_safe=False,
)
