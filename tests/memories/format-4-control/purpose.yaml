missions:
  turn:
    goal: angle_between(angle, wanted) < 0.2
    for_any:
      wanted: {low: -pi, high: pi}
