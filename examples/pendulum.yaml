# A pendulum with a weak motor swings up and stays there.
env: Pendulum-v1
features:
  angle: atan2(observation[1], observation[0])
  speed: observation[2]
missions:
  upright: abs(angle) < 0.2 and abs(speed) < 1
