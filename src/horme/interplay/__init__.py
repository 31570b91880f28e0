"""Skills, purposes and logs in the forms that other libraries take. See docs/interplay.md."""

from horme.interplay.goals import GoalEnv
from horme.interplay.logs import TensorBoard
from horme.interplay.predictor import Predictor
from horme.interplay.rewards import RewardEnv

__all__ = ["GoalEnv", "Predictor", "RewardEnv", "TensorBoard"]
