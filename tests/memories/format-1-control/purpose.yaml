missions:
  place:
    goal: distance(puck, spot) < 0.15
    for_any:
      spot:
        low: [-0.6, -0.6]
        high: [0.6, 0.6]
  reach:
    goal: distance(hand, spot) < 0.15
    for_any:
      spot:
        low: [-0.8, -0.8]
        high: [0.8, 0.8]
