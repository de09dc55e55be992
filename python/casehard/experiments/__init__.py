"""Models of small trial tables, and the settings that they recommend."""

from casehard.experiments.model import TrialModel
from casehard.experiments.recommendation import Recommendation, recommend
from casehard.experiments.requirements import Goal, Limit, Tolerance
from casehard.experiments.trials import Trials

__all__ = ["Goal", "Limit", "Recommendation", "Tolerance", "TrialModel", "Trials", "recommend"]
