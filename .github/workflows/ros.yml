name: ROS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build-and-test:
    name: ${{ matrix.distro }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --privileged # the ROS tests make a network namespace of their own
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          path: src/astar_planner
          persist-credentials: false

      - name: Install what package.xml asks for
        env:
          DEBIAN_FRONTEND: noninteractive
        run: |
          apt-get update
          apt-get install -y iproute2 python3-pip python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install -y --from-paths src --ignore-src

      - name: Install Cython 3, which Ubuntu 22.04 lacks
        if: matrix.distro == 'humble'
        run: pip install 'cython>=3.0.8'

      - name: Build with colcon, and plan
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          colcon build
          source install/setup.bash
          ros2 run astar_planner astar-planner demo
          for file in planner demo; do
            ros2 launch astar_planner "$file.launch.py" --show-args
          done

      - name: Test with colcon
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          colcon test --return-code-on-test-failure --event-handlers console_direct+

      - name: Test with make
        working-directory: src/astar_planner
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          # Without CI, the tests that read the public maps may skip. Those are not here.
          env -u CI make test
