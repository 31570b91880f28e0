# A cart keeps its pole up until the time limit.
env: CartPole-v1
missions:
  balance: {goal: not terminated, hold: forever}
