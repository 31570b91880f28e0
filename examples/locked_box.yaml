# The block starts in a closed chest. Nothing here mentions the button that opens it.
env: horme.envs:horme/Tabletop-v0
args: {objects: [block], locked: block}
missions:
  fetch:
    goal: distance(block, spot) < 0.04
    for_any:
      spot: {low: [-0.2, -0.2, 0.1], high: [0.2, 0.2, 0.2]}
