# fruit.yaml, with a pan-tilt camera as the only source for where the objects are.
domains:
  orchard:
    env: horme.envs:horme/Tabletop-v0
    episode_steps: 250
    args: {objects: [apple, apple, pear, pear, bowl, bowl], side: back, camera: true}
    vision: &camera
      depth: depth
      position: [-0.5, 0, 0.8]
      angles: gaze
      field_of_view: 0.28
      hand: hand
      gaze:
        actions: [4, 5]
        limits: {low: [-1.2, 0.6], high: [1.2, 1.4]}
        area: {low: [-0.33, -0.33], high: [0.33, 0.33]}
        still: [0, 0, 0, 1]
      objects:
        apple: {count: 2, size: 0.042, colour: [150, 12, 32]}
        pear: {count: 2, size: 0.054, height: 0.038, colour: [110, 150, 32]}
        bowl: {count: 2, size: 0.17, height: 0.04, colour: [170, 170, 160]}
    kinds:
      fruit: {apple: [apple1, apple2], pear: [pear1, pear2]}
      containers: [bowl1, bowl2]
  tropical:
    env: horme.envs:horme/Tabletop-v0
    episode_steps: 250
    args: {objects: [banana, banana, orange, orange, tray, tray], side: left, camera: true}
    vision:
      <<: *camera
      objects:
        banana: {count: 2, size: 0.072, height: 0.028, colour: [190, 170, 22]}
        orange: {count: 2, size: 0.048, colour: [200, 110, 2]}
        tray: {count: 2, size: 0.152, height: 0.03, colour: [57, 95, 95]}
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
