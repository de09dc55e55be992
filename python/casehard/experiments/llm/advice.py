"""The bearing paper's two-step recommendation: first an interval, then a value in it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from casehard._support.errors import InputError, instance
from casehard.experiments.llm.prompts import as_text, row_text
from casehard.experiments.llm.regressor import LLMRegressor
from casehard.experiments.llm.replies import object_schema
from casehard.experiments.llm.server import Request, Server
from casehard.experiments.requirements import Goal, Limit, Tolerance
from casehard.experiments.search_space import SearchSpace
from casehard.experiments.trials import Trials

MOST_VALUES = 200


class Advice(NamedTuple):
    """The language model's own opinion. Nothing checks it against the data."""

    factor: str
    interval: tuple[float, float]
    value: float
    reasons: tuple[str, str]


class Consultation:
    def __init__(
        self,
        llm: LLMRegressor,
        trials: Trials,
        goal: Goal,
        requirements: Sequence[Limit | Tolerance] = (),
        fixed: Mapping[str, Any] | None = None,
        steps: Mapping[str, float] | None = None,
    ) -> None:
        space = SearchSpace(trials, fixed or {}, steps or {})
        free = [(indices, levels) for indices, levels in space.axes if len(levels) > 1]
        if (
            len(free) != 1
            or len(free[0][0]) > 1
            or trials.factors[free[0][0][0]].labels
            or len(free[0][1]) > MOST_VALUES
        ):
            raise InputError(
                f"a language model advises on one numeric factor with at most {MOST_VALUES} "
                "steps. Fix the others."
            )
        self.factor, self.grid = trials.factors[free[0][0][0]].name, free[0][1][:, 0].tolist()
        self.points = space.points(
            [
                [step * (len(levels) > 1) for _, levels in space.axes]
                for step in range(len(self.grid))
            ]
        )
        self.llm = llm.set_params(factors=trials.factors, responses=trials.responses).fit(
            trials.inputs, trials.outputs
        )
        self.context = {
            "fixed": row_text(
                {
                    name: value
                    for name, value in trials.decode(self.points[0]).items()
                    if name != self.factor
                }
            ),
            "goal": as_text(str(goal)),
            "requirements": as_text(list(map(str, requirements))),
            "factor": as_text(self.factor),
        }

    def request(self, prompt: str, grid: list[float]) -> Request:
        names = ("low", "high") if prompt == "interval" else ("value",)
        offered = [int(value) if value.is_integer() else value for value in grid]
        numbers: dict[str, Any] = {name: {"type": "number", "enum": offered} for name in names}
        form = "{" + "".join(f'"{name}": <number>, ' for name in names) + '"reason": <text>}'
        examples = self.llm.example_rows(self.points, np.random.default_rng(self.llm.seed_))
        messages = self.llm.template_.messages(
            prompt, examples, grid=as_text(offered), form=form, **self.context
        )
        return Request(
            messages, object_schema(numbers | {"reason": {"type": "string", "maxLength": 600}})
        )

    def ask(self) -> Advice:
        server = instance("server", self.llm.server, Server)
        (first,) = server.ask([self.request("interval", self.grid)])
        low, high = sorted(map(float, (first["low"], first["high"])))
        (second,) = server.ask(
            [self.request("value", [value for value in self.grid if low <= value <= high])]
        )
        return Advice(
            self.factor, (low, high), float(second["value"]), (first["reason"], second["reason"])
        )


def advise(
    llm: LLMRegressor,
    trials: Trials,
    goal: Goal,
    requirements: Sequence[Limit | Tolerance] = (),
    *,
    fixed: Mapping[str, Any] | None = None,
    steps: Mapping[str, float] | None = None,
) -> Advice:
    """Ask the model for the best value of the one factor that is not fixed, with its reasons."""
    return Consultation(llm, trials, goal, requirements, fixed, steps).ask()
