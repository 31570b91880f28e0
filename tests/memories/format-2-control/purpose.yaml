missions:
  place: distance(red, [-0.5, -0.5]) < 0.1
  stay: {goal: 'hand[0] > -0.9', hold: forever}
