# Meta-World's push.
env: metaworld:Meta-World/MT1
args: {env_name: push-v3, seed: 0}
features:
  puck: observation[4:7]
  target: observation[36:39]
missions:
  push: distance(puck, target) < 0.05
