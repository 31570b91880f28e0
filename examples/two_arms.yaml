# For a team: horme.social.teams.Team("two_arms.yaml").learn()
# The block starts at one end of a table and the tray at the other, and neither arm reaches both.
env: horme.envs.two_arms:TwoArms
missions:
  deliver: distance(block, tray) < 0.05
