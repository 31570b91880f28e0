# A Fetch arm brings the block to any spot, on the table or in the air.
env: gymnasium_robotics:FetchPickAndPlace-v4
features:
  hand: observation[0:3]
  block: observation[3:6]
missions:
  place:
    goal: distance(block, spot) < 0.05
    for_any:
      spot: {low: [1.19, 0.60, 0.425], high: [1.49, 0.90, 0.875]}
