# A rover patrols the far end of a room, without bumping into things or running flat.
env: horme.envs:horme/Rover-v0
missions:
  patrol: beacon.range > 6
needs:
  fatigue:
    goal: battery > 13.5
    priority: 10 / (1 + exp(4 * (battery - 11)))   # near 0 when full; steepest from 12 V down to 10 V
avoid:
  crash: {goal: bump, priority: 1 + pain}
