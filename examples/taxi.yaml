# A taxi takes its passenger where they want to go. The world packs its state into one number.
env: Taxi-v4
features:
  row: observation // 100
  column: observation // 20 % 5
  passenger: observation // 4 % 5   # one of four stands, or 4 when in the taxi
  destination: observation % 4
missions:
  deliver: passenger == destination
