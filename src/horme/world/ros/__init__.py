"""A ROS 2 robot as a world, over plain DDS, and the bags that it records. See docs/ros.md."""
