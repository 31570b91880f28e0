# A builder that has been guided to place one block is then guided to lay out six.
env: horme.envs:horme/BuildWorld-v0
args: {width: 6, height: 6, blocks: 6}
missions:
  place:
    goal: any(blocks[i] == target and not held[i] for i in [0, 1, 2, 3, 4, 5])
    for_any:
      target: {low: [0, 0], high: [5, 5]}
  shapes:
    goal: not holding and all(cell in blocks for cell in shape)
    for_any:
      shape:
        - [[1, 3], [1, 2], [2, 2], [3, 2], [4, 2], [4, 3]]   # U
        - [[3, 1], [2, 1], [2, 2], [2, 3], [2, 4], [3, 4]]   # C
        - [[4, 1], [3, 1], [2, 1], [2, 2], [2, 3], [2, 4]]   # L
        - [[2, 1], [2, 2], [2, 3], [1, 3], [3, 3], [2, 4]]   # cross
        - [[2, 1], [2, 2], [2, 3], [2, 4], [1, 4], [3, 4]]   # T
        - [[0, 4], [1, 3], [2, 2], [2, 1], [3, 3], [4, 4]]   # Y
        - [[3, 1], [2, 2], [2, 3], [3, 4], [4, 3], [4, 2]]   # O
        - [[5, 0], [4, 1], [3, 2], [2, 3], [1, 4], [0, 5]]   # diagonal
