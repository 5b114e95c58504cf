# Each target sets up what it needs, in a virtual environment inside this folder.

PYTHON ?= python3
# The folder with the public maps (data/) and the benchmark queries (queries/).
export SHARED ?= $(abspath ../shared)
# How many processes run the tests that need no ROS. With 0, pytest runs them itself.
export WORKERS ?= auto

# A sourced ROS gets an environment of its own, which sees the packages that ROS was built with.
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# ROS's messages are compiled against its own NumPy, so nothing may upgrade that.
ROS_NUMPY = $(if $(ROS_DISTRO),$(shell $(PYTHON) -c 'import numpy; print("numpy==" + numpy.__version__)'))
KERNELS := $(sort $(shell find astar_planner -name '*.pyx' -o -name '*.pxd'))
PYTHONS := build/pythons
IN_PARALLEL = --numprocesses $(WORKERS) --maxprocesses 8 --dist worksteal
# Every build shares this folder, so that a kernel is compiled once for each toolchain.
export ASTAR_PLANNER_KERNEL_CACHE ?= $(abspath build/kernels)

.PHONY: demo test test-core test-ros test-installs test-optima test-versions sanitize short-checks
.PHONY: test-setup testbed soak lint bench bench-idle bench-nav2 bench-peers bench-plugin crowds site trips
.PHONY: fleets clean

demo: $(VENV)/built
	$(BIN)/astar-planner drive --gif demo.gif

# One after the other even under --jobs, because the ROS tests are sensitive to load.
test: test-core
	$(MAKE) --no-print-directory test-ros

test-setup: $(VENV)/built $(VENV)/test-tools

test-core: test-setup
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/python -m pytest -p pytest_timeout -p xdist.plugin $(IN_PARALLEL) -q \
		--doctest-modules astar_planner --ignore astar_planner/ros test --ignore test/ros --ignore test/sanitize

test-ros: test-setup
	test/ros/run $(BIN)/python -q

test-optima: test-setup
	ALL_QUERIES=1 $(BIN)/python -m pytest -q --timeout 0 test/test_astar.py test/test_family.py -k 'published_optima or grid_optimum'

test-installs: $(PYTHONS)/humble/made $(PYTHONS)/jazzy/made
	test/check-installs $(PYTHONS)

test-versions: test-on-humble test-on-jazzy test-on-newest

test-on-%: $(PYTHONS)/%/made
	test/check-version $(PYTHONS)/$*

sanitize: $(VENV)/installed $(VENV)/test-tools
	test/sanitize/run $(BIN)/python -p xdist.plugin $(IN_PARALLEL)

# The short forms of the last three, which CI runs. Compiling would take most of their time.
# Jazzy's versions are left to test-installs, whose `colcon test` runs on them.
short-checks: $(VENV)/installed $(VENV)/test-tools
	SHORT_TESTS=1 ASTAR_PLANNER_OPTIMISATION='-Og -g0' $(MAKE) --no-print-directory WORKERS=0 \
		sanitize test-on-humble test-installs

testbed:
	test/ros/testbed/build .testbed

soak: test-setup
	SOAK_SECONDS=$(or $(SOAK_SECONDS),1800) test/ros/run $(BIN)/python -q -s --timeout 0 -k soak

lint: $(VENV)/built $(VENV)/lint-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(KERNELS)
	$(BIN)/mypy

bench: $(VENV)/built
	$(PIP) networkx 'osmium>=4' scipy shapely tcod
	$(BIN)/python benchmarks/run.py "$(SHARED)"
	test/ros/run $(BIN)/python --script benchmarks/messages.py

bench-nav2: test-setup
	test/ros/run $(BIN)/python --script benchmarks/nav2_answers.py

bench-idle: test-setup
	test/ros/run $(BIN)/python --script benchmarks/idle.py

# Source a workspace that has Nav2 and this package first.
bench-plugin: test-setup
	cmake -S benchmarks/nav2_client -B build/nav2_client -DCMAKE_BUILD_TYPE=Release -Wno-dev
	cmake --build build/nav2_client
	test/ros/run $(BIN)/python --script benchmarks/nav2_plugin.py

bench-peers: test-setup
	cmake -S benchmarks/nav2_planner -B build/nav2_planner -DCMAKE_BUILD_TYPE=Release -Wno-dev
	cmake --build build/nav2_planner
	test/ros/run $(BIN)/python --script benchmarks/peers.py

.PHONY: campaign
campaign: $(VENV)/built $(VENV)/test-tools
	PYTHONPATH="test:$$PYTHONPATH" OPENBLAS_NUM_THREADS=1 $(BIN)/python -m campaign $(ARGS)

trips: $(VENV)/built
	OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/trips.py "$(SHARED)" $(ARGS)

site: $(VENV)/built
	$(PIP) 'pyvrp>=0.14' scipy
	$(BIN)/python benchmarks/site_work.py "$(SHARED)"

fleets: $(VENV)/built
	$(BIN)/python benchmarks/fleet_trips.py "$(SHARED)"
	PYTHONPATH="test:$$PYTHONPATH" $(BIN)/python benchmarks/mapf.py

crowds: $(VENV)/built
	$(BIN)/python benchmarks/crowds.py "$(SHARED)"

clean:
	rm -rf .venv .venv-* .testbed build dist *.egg-info demo.png demo.gif benchmarks.png
	find astar_planner \( -name '*.so' -o -name '*.pyc' -o -type d -empty \) -delete

# setuptools prefers an installed `packaging` to its own copy, and Ubuntu 22.04's is too old for it.
$(VENV)/build-tools:
	tools/install-prerequisites $(PYTHON)
	$(PYTHON) -m venv $(if $(ROS_DISTRO),--system-site-packages) $(VENV)
	$(PIP) 'pip>=25' 'setuptools>=70.1' 'packaging>=24.2' 'cython>=3.0.8'
	@touch $@

$(VENV)/installed: $(VENV)/build-tools setup.py
	@echo "Compiling the kernels takes about a minute, the first time."
	PYTHONWARNINGS=ignore $(PIP) $(ROS_NUMPY) --no-build-isolation --editable .
	@touch $@

# Moving or deleting a kernel makes no file newer, so this stamp also lists what was built.
ifneq ($(KERNELS),$(shell cat $(VENV)/built 2>/dev/null))
.PHONY: $(VENV)/built
endif
$(VENV)/built: $(VENV)/installed $(KERNELS)
	@find astar_planner -name '*.so' | while read -r file; do [ -e "$${file%%.*}.pyx" ] || rm "$$file"; done
	PYTHONWARNINGS=ignore $(BIN)/python setup.py --quiet build_ext --inplace --build-lib $(VENV)/kernels
	@echo $(KERNELS) >$@

# These wait for the install, so that two pips do not write at once.
$(VENV)/test-tools: Makefile | $(VENV)/installed
	$(PIP) $(ROS_NUMPY) hypothesis 'pytest>=7' pytest-timeout 'pytest-xdist>=3.2' 'mujoco>=3.2,<4' \
		'networkx>=2.6' 'osmium>=4' rosbags scipy 'shapely>=2' 'ompl>=2; python_version < "3.14"'
	@touch $@

# Pinned, so that a new release's new rules do not fail unchanged code.
$(VENV)/lint-tools: Makefile | $(VENV)/installed
	$(PIP) ruff==0.17.8 mypy==2.5.0 cython-lint==0.22.1 \
		types-PyYAML==6.0.12.20261230 types-tqdm==4.70.0.20261227
	@touch $@

.PRECIOUS: $(PYTHONS)/%/made
$(PYTHONS)/%/made: test/make-python
	test/make-python $* $(@D)
	@touch $@
