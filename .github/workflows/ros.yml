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
        distro: [humble, jazzy, kilted, lyrical]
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

      - name: Load the plugin into Nav2's planner server
        run: |
          apt-get install -y "ros-$ROS_DISTRO-nav2-planner"
          source install/setup.bash
          export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
          unshare --net bash -ec 'ip link set lo up
            timeout 60 "/opt/ros/$ROS_DISTRO/lib/nav2_planner/planner_server" --ros-args \
              -p GridBased.plugin:=astar_planner::Planner &
            ros2 lifecycle set --no-daemon --spin-time 10 /planner_server configure | grep successful
            kill $!'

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
