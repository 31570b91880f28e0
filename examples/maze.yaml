# A ball rolls to any free spot in a U-shaped maze.
env: gymnasium_robotics:PointMaze_UMaze-v3
features:
  position: observation[0:2]
missions:
  go:
    goal: distance(position, spot) < 0.45
    for_any:
      spot: {like: position}   # anywhere that the ball has been
