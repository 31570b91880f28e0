# Meta-World's button-press.
env: metaworld:Meta-World/MT1
args: {env_name: button-press-v3, seed: 0}
features:
  button: observation[4:7]
  target: observation[36:39]
missions:
  press: abs(button[1] - target[1]) < 0.02
