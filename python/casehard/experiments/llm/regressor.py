"""A language model as a scikit-learn regressor."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from casehard._support.errors import InputError, instance, whole_number
from casehard._support.types import Floats, Progress
from casehard.experiments.llm.prompts import Template, as_text, row_text
from casehard.experiments.llm.replies import object_schema
from casehard.experiments.llm.server import Request, Server
from casehard.experiments.trials import Factor, Trials
from casehard.learn.base import Regressor, checked_inputs, generator, spread

MOST_QUERIES = 10_000


class LLMRegressor(Regressor):
    """Shows the model the trials nearest to a batch of queries, and asks for their responses.

    Each batch is asked `samples` times, with the rows shuffled; the prediction is the median. A batch
    has at most `batch_size` queries and `examples` trials. Names come from `factors` and `responses`,
    or from a DataFrame's columns. `fit` contacts nobody.
    """

    def __init__(
        self,
        server: Server | None = None,
        template: Template | str = "general",
        *,
        factors: Sequence[Factor | str] | None = None,
        responses: Sequence[str] | None = None,
        samples: int = 5,
        examples: int = 40,
        batch_size: int = 50,
        random_state: Any = 0,
    ) -> None:
        self.server = server
        self.template = template
        self.factors = factors
        self.responses = responses
        self.samples = samples
        self.examples = examples
        self.batch_size = batch_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        inputs, targets = self._training_data(X, y)
        factors = self.factors or getattr(
            self, "feature_names_in_", [f"x{k + 1}" for k in range(inputs.shape[1])]
        )
        named = getattr(
            y,
            "columns",
            [y.name]
            if getattr(y, "name", None)
            else [f"y{k + 1}" for k in range(targets.shape[1])],
        )
        described = tuple(f if isinstance(f, Factor) else Factor(str(f)) for f in factors)
        responses = tuple(map(str, self.responses or named))
        names = {*responses, *(factor.name for factor in described)}
        if len(described) != inputs.shape[1] or len(names) != inputs.shape[1] + targets.shape[1]:
            raise InputError(
                f"give {inputs.shape[1]} factors and {targets.shape[1]} responses, all with "
                "different names."
            )
        self.trials_ = Trials(described, responses, inputs.copy(), targets.copy())
        self.template_ = (
            self.template if isinstance(self.template, Template) else Template.load(self.template)
        )
        self.seed_ = int(generator(self.random_state).integers(2**31))
        return self

    def predict(self, X: Any, return_std: bool = False, *, progress: Progress = None) -> Any:
        """The median of the samples, and with `return_std` their standard deviation.

        That spread shows how steady the model is, not how right.
        """
        points, planned = self._plan(X)
        if self.server is None:
            raise InputError(
                "no server is set, and a saved model keeps none. Use "
                "set_params(server=Server(url, model))."
            )
        answers = instance("server", self.server, Server).ask(
            [request for request, _, _ in planned], progress
        )
        values = np.empty((self.samples, len(points), len(self.trials_.responses)))
        for answer, (request, rows, names) in zip(answers, planned, strict=True):
            values[request.sample, rows] = [list(answer[name].values()) for name in names]
        median, deviation = (
            np.median(values, axis=0),
            values.std(axis=0, ddof=min(1, self.samples - 1)),
        )
        return (
            (self._shaped(median), self._shaped(deviation)) if return_std else self._shaped(median)
        )

    def prompts(self, X: Any) -> list[list[dict[str, str]]]:
        """A dry run: the messages that `predict` would send."""
        return [request.messages for request, _, _ in self._plan(X)[1]]

    def example_rows(self, points: Floats, rng: np.random.Generator) -> list[dict[str, Any]]:
        """Each query's nearest trial first, then its second nearest, and so on; shuffled."""
        trials = self.trials_
        ranks = (
            self._distances(points, trials.inputs).argsort(axis=1, kind="stable").argsort(axis=1)
        )
        nearest = np.lexsort([ranks.mean(axis=0), ranks.min(axis=0)])[
            : whole_number("examples", self.examples, 1, 5000)
        ]
        return [
            trials.decode(trials.inputs[row])
            | dict(zip(trials.responses, trials.outputs[row], strict=True))
            for row in rng.permutation(nearest)
        ]

    def _distances(self, a: Floats, b: Floats) -> Floats:
        coded = self.trials_.categorical
        weights = np.where(
            [factor.labels == () for factor in self.trials_.factors],
            spread(self.trials_.inputs) ** -2,
            0,
        )
        return np.asarray(
            cdist(a, b, "sqeuclidean", w=weights)
            + 2 * (a[:, None, coded] != b[:, coded]).sum(axis=2)
        )

    def _plan(self, X: Any) -> tuple[Floats, list[tuple[Request, Any, list[str]]]]:
        """The points; and each request, with its rows among them and their names in it."""
        points = checked_inputs(self, X, reset=False)
        whole_number("the number of queries", len(points), 1, MOST_QUERIES)
        trials, rng, planned = self.trials_, np.random.default_rng(self.seed_), []
        one = object_schema({name: {"type": "number"} for name in trials.responses})
        form = "{" + ", ".join(f"{as_text(name)}: <number>" for name in trials.responses) + "}"
        count = -(-len(points) // whole_number("batch_size", self.batch_size, 1, 1000))
        # Sorted, so that a batch's queries are alike and share their examples.
        for batch in np.array_split(np.lexsort(points.T[::-1]), count):
            for sample in range(whole_number("samples", self.samples, 1, 100)):
                rows, names = rng.permutation(batch), [f"q{k + 1}" for k in range(len(batch))]
                messages = self.template_.messages(
                    "prediction",
                    self.example_rows(points[batch], rng),
                    responses=" and ".join(map(as_text, trials.responses)),
                    queries="\n".join(
                        f"{n}: {row_text(trials.decode(points[r]))}"
                        for n, r in zip(names, rows, strict=True)
                    ),
                    form=f'{{"q1": {form}{", ..." * (len(batch) > 1)}}}',
                )
                planned.append(
                    (
                        Request(messages, object_schema(dict.fromkeys(names, one)), sample),
                        rows,
                        names,
                    )
                )
        return points, planned
