"""An architect guides a builder to place a block, and then, with no more learning, to make a line.

Afterwards, `horme report place.guidance` draws what the messages came to mean.
"""

from pathlib import Path

from horme.envs.blueprint import Blueprint
from horme.social.guidance import Guidance

plan = Blueprint()
pair = Guidance(Path(__file__).with_name("build.yaml"), "place", dynamics=plan.dynamics, heuristic=plan.place)
pair.learn(progress=lambda pair: print(f"guided: {pair.progress.rounds[-1].success:.0%}"))
print(f"place: {pair.evaluate()['competence']:.0%}")

pair.aim("h-line", heuristic=plan.h_line)
print(f"h-line, never practised: {pair.evaluate()['competence']:.0%}")
print(f"h-line, with no architect: {pair.internalise().evaluate(mode='alone')['competence']:.0%}")
pair.save("place.guidance")
