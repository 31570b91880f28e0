# Each kind of fruit in a container of its own, whichever. One purpose serves both domains.
domains:
  orchard:
    env: horme.envs:horme/Tabletop-v0
    episode_steps: 250
    args: {objects: [apple, apple, pear, pear, bowl, bowl], side: back}
    kinds:
      fruit: {apple: [apple1, apple2], pear: [pear1, pear2]}
      containers: [bowl1, bowl2]
  tropical:
    env: horme.envs:horme/Tabletop-v0
    episode_steps: 250
    args: {objects: [banana, banana, orange, orange, tray, tray], side: left}
    kinds:
      fruit: {banana: [banana1, banana2], orange: [orange1, orange2]}
      containers: [tray1, tray2]
missions:
  sort: >
    all(
      any(distance(f, c) < 0.07 and distance(g, d) < 0.07
          for c in containers for d in containers if (c is d) == (kind(f) == kind(g)))
      for f in fruit for g in fruit if f is not g)
    and all(distance(hand, f) > 0.08 for f in fruit)
