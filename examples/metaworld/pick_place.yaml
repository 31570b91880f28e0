# Meta-World's pick-place.
env: metaworld:Meta-World/MT1
args: {env_name: pick-place-v3, seed: 0}
features:
  puck: observation[4:7]
  target: observation[36:39]
missions:
  place: distance(puck, target) < 0.07
