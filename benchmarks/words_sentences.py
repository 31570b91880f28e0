"""Model-labelled sentences. The prompt and the schema were developed on DEVELOPMENT, and never on TEST.

Each has a world, and one or more right readings. A reading lists desires as `role: condition`; an empty one
means that the sentence should be refused. `{near}` stands for a distance that the sentence leaves open.
"""

FRUIT = "[apple1, apple2, pear1, pear2]"
SORTED = " or ".join(
    f"(all(distance(f, {one}) < {{near}} for f in [apple1, apple2]) "
    f"and all(distance(f, {other}) < {{near}} for f in [pear1, pear2]))"
    for one, other in (("bowl1", "bowl2"), ("bowl2", "bowl1"))
)


def stacked(top, bottom):
    return f"mission: distance({top}, {bottom} + [0, 0, 0.04]) < 0.035"


def kept(condition):
    """Something to keep true may be a need, or its opposite may be avoided."""
    return [f"need: {condition}"], [f"avoid: not ({condition})"]


DEVELOPMENT = [
    ("house", "sit on the charger", ["mission: at_charger"]),
    ("house", "no charging in the daytime", ["avoid: at_charger and day"]),
    ("house", "the battery mustn't get lower than 0.6", *kept("battery >= 0.6")),
    ("rover", "steer clear of bumps", ["avoid: bump"]),
    ("rover", "get the left sonar under 1", ["mission: sonar.left < 1"]),
    ("factory", "pick something up, but never reach fatigue 7", ["mission: holding", "avoid: fatigue >= 7"]),
    ("taxi", "head for column 2", ["mission: column == 2"]),
    ("fruit", "bring the hand to pear2", ["mission: distance(hand, pear2) < {near}"]),
    ("fruit", "tidy the fruit by type", [f"mission: {SORTED}"]),
    ("blocks", "don't raise the hand over 0.15", ["avoid: hand[2] > 0.15"]),
]

TEST = [
    ("house", "go to the human", ["mission: at_human"]),
    ("house", "make the human smile", ["mission: smile"]),
    ("house", "never go to the human at night", ["avoid: at_human and night"]),
    ("house", "keep the battery above 0.5", *kept("battery > 0.5")),
    ("house", "be at the charger during the night", ["mission: at_charger and night"]),
    ("house", "Don't let the battery fall below 0.7.", *kept("battery >= 0.7")),
    ("house", "visit the human, but stay off the charger", ["mission: at_human", "avoid: at_charger"],
     ["mission: at_human", "need: not at_charger"]),
    ("house", "feed the cat", []),
    ("rover", "dock", ["mission: docked"]),
    ("rover", "never bump into anything", ["avoid: bump"]),
    ("rover", "drive more than 5 metres from the beacon", ["mission: beacon.range > 5"]),
    ("rover", "charge the battery to over 13 volts and do not crash",
     ["mission: battery > 13", "avoid: bump"]),
    ("rover", "the front sonar must never read less than 0.5", *kept("sonar.front >= 0.5")),
    ("rover", "get within 2 m of the beacon without bumping", ["mission: beacon.range < 2", "avoid: bump"],
     ["mission: beacon.range < 2 and not bump"]),
    ("rover", "avoid pain above 0.3", ["avoid: pain > 0.3"]),
    ("factory", "hold a painted block", ["mission: holding and painted"]),
    ("factory", "get your fatigue down to zero", ["mission: fatigue == 0"]),
    ("factory", "never run out of paint", *kept("paint > 0")),
    ("factory", "earn positive praise", ["mission: praise > 0"]),
    ("factory", "hold a block that is not painted", ["mission: holding and not painted"]),
    ("factory", "fatigue should stay under 6", *kept("fatigue < 6")),
    ("factory", "have at least 2 coats of paint, and don't get negative praise",
     ["mission: paint >= 2", "avoid: praise < 0"], ["need: paint >= 2", "avoid: praise < 0"]),
    ("taxi", "drive to row 4", ["mission: row == 4"]),
    ("taxi", "go to row 0, column 3", ["mission: row == 0 and column == 3"]),
    ("taxi", "never enter column 0", ["avoid: column == 0"]),
    ("taxi", "take the passenger to the destination", ["mission: passenger == destination"]),
    ("taxi", "reach column 4 and stay out of row 0", ["mission: column == 4", "avoid: row == 0"],
     ["mission: column == 4", "need: row != 0"]),
    ("fruit", "sort the fruit", [f"mission: {SORTED}"]),
    ("fruit", "put apple1 in bowl1", ["mission: distance(apple1, bowl1) < {near}"]),
    ("fruit", "put the pears in bowl2",
     ["mission: all(distance(p, bowl2) < {near} for p in [pear1, pear2])"]),
    ("fruit", "never put pear1 in bowl1", ["avoid: distance(pear1, bowl1) < {near}"]),
    ("fruit", "do not lift any fruit higher than 0.06", [f"avoid: any(f[2] > 0.06 for f in {FRUIT})"]),
    ("fruit", "move the hand to within 0.1 of apple2", ["mission: distance(hand, apple2) < 0.1"]),
    ("fruit", "sort the fruit, and never raise the hand above 0.16",
     [f"mission: {SORTED}", "avoid: hand[2] > 0.16"]),
    ("blocks", "stack block1 on block2", [stacked("block1", "block2")]),
    ("blocks", "lift block1 above 0.05", ["mission: block1[2] > 0.05"]),
    ("blocks", "move the blocks more than 0.2 apart", ["mission: distance(block1, block2) > 0.2"]),
    ("blocks", "the hand may not get closer than 0.1 to block2", *kept("distance(hand, block2) >= 0.1")),
    ("blocks", "open the grip wider than 0.06", ["mission: grip > 0.06"]),
    ("blocks", "bring the hand within 5 cm of block1, and never lift block2 over 0.04",
     ["mission: distance(hand, block1) < 0.05", "avoid: block2[2] > 0.04"]),
]  # fmt: skip
