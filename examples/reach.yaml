# A Fetch arm puts its hand at any spot.
env: gymnasium_robotics:FetchReach-v4
features:
  hand: observation[0:3]
missions:
  reach:
    goal: distance(hand, spot) < 0.05
    for_any:
      spot: {low: [1.19, 0.60, 0.38], high: [1.49, 0.90, 0.69]}
