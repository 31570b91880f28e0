# A robot paints blocks. It is praised for finished ones, scolded for waste, and clumsy when tired.
env: horme.envs:horme/Factory-v0
missions:
  please:
    goal: praise != 0          # praise reports on the last step alone, so it pays on each step
    utility: praise
needs:
  rest:
    goal: fatigue == 0
    priority: (fatigue / 8) ** 2
