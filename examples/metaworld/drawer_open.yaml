# Meta-World's drawer-open.
env: metaworld:Meta-World/MT1
args: {env_name: drawer-open-v3, seed: 0}
features:
  handle: observation[4:7]
  target: observation[36:39]
missions:
  open: distance(handle, target) < 0.03
