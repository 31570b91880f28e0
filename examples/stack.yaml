# One block on the other, with the hand well away from both.
env: horme.envs:horme/Tabletop-v0
args: {objects: [block, block]}
kinds:
  blocks: [block1, block2]
missions:
  stack: >
    distance(block1, block2 + [0, 0, 0.04]) < 0.015
    and all(distance(hand, b) > 0.08 for b in blocks)
