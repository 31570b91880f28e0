# The spots are mostly out of the arm's reach, on a slippery table.
env: gymnasium_robotics:FetchSlide-v4
features:
  puck: observation[3:6]
missions:
  slide:
    goal: distance(puck, spot) < 0.05
    for_any:
      spot: {low: [1.11, 0.45, 0.42], high: [1.71, 1.05, 0.42]}
