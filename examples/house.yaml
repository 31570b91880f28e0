# A companion robot keeps a human company by day, and recharges while the human sleeps.
env: horme.envs:horme/House-v0
domains:
  first: {args: {domain: 1}}
  second: {args: {domain: 2}}
features:
  day: time < 160
  night: not day
needs:
  social: smile
  energy:
    goal: at_charger
    utility: 1 - previous(battery)   # the emptier it arrives, the more the charger is worth
missions:
  visit: at_human and day
  recharge: at_charger and night
avoid:
  disturb: {goal: at_human and night, utility: -10}
