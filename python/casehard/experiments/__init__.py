"""Models of small trial tables, and the settings that they recommend."""

from casehard.experiments.llm import HybridRegressor, LLMRegressor, Server
from casehard.experiments.model import TrialModel
from casehard.experiments.recommendation import Recommendation, recommend
from casehard.experiments.requirements import Goal, Limit, Tolerance
from casehard.experiments.trials import Trials

__all__ = [
    "Goal",
    "HybridRegressor",
    "LLMRegressor",
    "Limit",
    "Recommendation",
    "Server",
    "Tolerance",
    "TrialModel",
    "Trials",
    "recommend",
]
