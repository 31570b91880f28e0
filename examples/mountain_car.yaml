# A car too weak to climb the hill rocks its way up to the flag.
env: MountainCar-v0
features:
  position: observation[0]
missions:
  flag: position >= 0.5
