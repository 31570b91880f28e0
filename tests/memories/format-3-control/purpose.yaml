missions:
  send:
    goal: distance(disc, spot) < 0.06
    for_any:
      spot:
        low: [0.5, -0.3]
        high: [0.9, 0.3]
