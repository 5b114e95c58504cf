"""Builds the package for pip and for colcon, which parses this file's output: print nothing."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory

from Cython import __version__ as cython_version
from Cython.Build import cythonize
from Cython.Build.Dependencies import create_dependency_tree
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

if int(cython_version.split(".")[0]) < 3:
    raise SystemExit(
        f"astar_planner needs Cython 3, found {cython_version}: run pip install 'cython>=3'"
    )

NAME = "astar_planner"
SHARE = f"share/{NAME}"
IS_CHECKED = bool(os.environ.get("ASTAR_PLANNER_BOUNDS_CHECKS"))  # as `make sanitize` builds it
# The short checks lower this, since compiling takes them longer than testing.
OPTIMISATION = os.environ.get("ASTAR_PLANNER_OPTIMISATION", "-O3 -g0").split()
# Cython writes helpers that go unused, and colcon would report each one to the user.
QUIET = ["-Wno-unused-function"]
NODES = ("planner_node", "planner_server", "follower_node", "simulator_node", "fleet_node")
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": IS_CHECKED,
    "wraparound": False,
    "initializedcheck": IS_CHECKED,
    "cdivision": True,
}


class BuildKernels(build_ext):
    """Runs Cython only when building, and never does the same work twice.

    The generated C and the compiled kernels are kept under names made from all that went into them.
    Builds that name the same folder in ASTAR_PLANNER_KERNEL_CACHE share them.
    """

    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or min(os.cpu_count() or 1, 4)
        self.translating = threading.Lock()  # the C compiler can run in parallel; Cython cannot
        self.cache = Path(os.environ.get("ASTAR_PLANNER_KERNEL_CACHE") or self.build_temp).resolve()
        self.force = True  # contents decide what is out of date, not times

    def build_extension(self, kernel):
        self.cache.mkdir(parents=True, exist_ok=True)
        # A file enters the cache by renaming, so that another build never sees half of it.
        with TemporaryDirectory(dir=self.cache) as scratch:
            with self.translating:
                in_c = self.translate(kernel, scratch)
            compiled = self.compile(kernel, in_c, scratch)
        target = Path(self.get_ext_fullpath(kernel.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(compiled, target)

    def translate(self, kernel, scratch):
        sources = create_dependency_tree(quiet=True).all_dependencies(kernel.sources[0])
        contents = sorted(Path(source).read_bytes() for source in sources)
        in_c = self.cache / f"{kernel.name}-{digest(contents, cython_version, DIRECTIVES)}.c"
        if not in_c.exists():
            [translated] = cythonize(
                [kernel], build_dir=scratch, compiler_directives=DIRECTIVES, quiet=True
            )
            os.replace(translated.sources[0], in_c)
        return in_c

    def compile(self, kernel, in_c, scratch):
        python = sys.version, self.get_ext_filename(kernel.name)
        commands = self.compiler.compiler_so, self.compiler.linker_so, kernel.extra_compile_args
        compiled = in_c.with_name(f"{in_c.stem}-{digest(python, commands)}.so")
        if not compiled.exists():
            objects = self.compiler.compile(
                [str(in_c)], output_dir=scratch, extra_postargs=kernel.extra_compile_args
            )
            self.compiler.link_shared_object(objects, linked := f"{scratch}/kernel.so")
            os.replace(linked, compiled)
        return compiled


class BuildKernelsAndPlugin(BuildKernels):
    """Under colcon, it also builds and installs the Nav2 plugin if Nav2 is there."""

    def run(self):
        super().run()
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        has_nav2 = any(Path(prefix, "share/nav2_core").is_dir() for prefix in prefixes)
        if "COLCON" in os.environ and has_nav2:
            self.install_plugin()

    def install_plugin(self):
        # A symlink install runs this script through a link, in a folder that lacks the C++.
        source = Path(__file__).resolve().parent / "nav2_plugin"
        build = Path(self.build_temp, "nav2_plugin")
        options = [
            f"-DCMAKE_INSTALL_PREFIX={self.get_finalized_command('install').install_data}",
            f"-DPython3_EXECUTABLE={sys.executable}",
            "-DCMAKE_BUILD_TYPE=Release",
            "-Wno-dev",
        ]
        subprocess.run(["cmake", "-S", source, "-B", build, *options], check=True)
        subprocess.run(["cmake", "--build", build, "--target", "install"], check=True)


def digest(*things):
    return hashlib.sha256(repr(things).encode()).hexdigest()[:16]


kernels = [
    Extension(
        source.removesuffix(".pyx").replace("/", "."),
        [source],
        # Fused multiply-adds round differently, so Arm and x86-64 would give different paths.
        extra_compile_args=["-ffp-contract=off", "-fno-math-errno", *QUIET, *OPTIMISATION],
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
        (f"{SHARE}/config", glob("config/*.*")),
    ],
    ext_modules=kernels,
    cmdclass={"build_ext": BuildKernelsAndPlugin},
    install_requires=["matplotlib>=3.5", "numpy>=1.21", "pillow>=9.0", "pyyaml>=5.4", "tqdm>=4.57"],
    extras_require={
        "bags": ["rosbags>=0.10.11"],
        "roads": ["networkx>=2.4", "osmium>=4"],
        # colcon runs pytest only if it finds it here.
        "test": ["hypothesis", "networkx", "pytest", "pytest-timeout", "scipy", "shapely>=2"],
    },
    entry_points={
        "console_scripts": [
            f"astar-planner = {NAME}.cli.main:main",
            *(f"{node} = {NAME}.ros.{node}:main" for node in NODES),
        ]
    },
    zip_safe=False,
)
