# No purpose: the robot finds out for itself what a box, a ball and a jar are good for.
env: horme.envs:horme/Tabletop-v0
