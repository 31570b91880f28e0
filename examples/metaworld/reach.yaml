# Meta-World's reach. The observed point of the hand is 4.5 cm above the fingertips.
env: metaworld:Meta-World/MT1
args: {env_name: reach-v3, seed: 0}
features:
  hand: observation[0:3]
  target: observation[36:39]
missions:
  reach: distance(hand - [0, 0, 0.045], target) < 0.05
