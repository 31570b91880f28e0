# A random graph of states, in which a few outcomes earn praise or blame.
env: horme.envs:horme/RandomMDP-v0
args: {states: 10, actions: 5, outcomes: 22, seed: 0}
missions:
  please: {goal: praise != 0, utility: praise}
