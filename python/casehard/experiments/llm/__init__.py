"""Regression by a language model, through any server that speaks OpenAI's chat protocol."""

from casehard.experiments.llm.advice import Advice, advise
from casehard.experiments.llm.hybrid import HybridRegressor
from casehard.experiments.llm.prompts import Template
from casehard.experiments.llm.regressor import LLMRegressor
from casehard.experiments.llm.server import LLMError, Server

__all__ = ["Advice", "HybridRegressor", "LLMError", "LLMRegressor", "Server", "Template", "advise"]
