# An architect's goals for a builder that moves blocks on a grid. The builder is told none of them.
env: horme.envs:horme/BuildWorld-v0
features:
  xs: "[b[0] for b in blocks]"
  ys: "[b[1] for b in blocks]"
missions:
  grasp: holding
  place:
    goal: any(blocks[i] == target and not held[i] for i in [0, 1, 2])
    for_any:
      target: {low: [0, 0], high: [4, 5]}
  h-line: not holding and max(ys) == min(ys) and max(xs) - min(xs) == 2
  v-line: not holding and max(xs) == min(xs) and max(ys) - min(ys) == 2
