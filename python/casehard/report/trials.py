"""What a model of trials says."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from casehard._support.types import Floats
from casehard.experiments.model import Effect, Prediction, TrialModel, Validation
from casehard.experiments.recommendation import Recommendation
from casehard.experiments.trials import Trials
from casehard.report.document import Block, Caution, Picture, Section, Table
from casehard.report.plots import literal

_MOST_PANELS = 12
_MOST_ROWS = 200


def figure(value: float | str) -> str:
    return (
        value
        if isinstance(value, str)
        else np.format_float_positional(value, 4, fractional=False, trim="-")
    )


def column_blocks(trials: Trials) -> list[Block]:
    rows = []
    for factor, values in zip(trials.factors, trials.inputs.T, strict=True):
        span = f"numeric factor, {values.min():g} to {values.max():g}"
        rows.append(
            (
                factor.name,
                f"categorical factor: {', '.join(factor.labels)}" if factor.labels else span,
            )
        )
    rows += [(name, "response") for name in trials.responses]
    rows += [(name, f"left out: {why}") for name, why in trials.left_out.items()]
    return [Table(("Column", "Role"), rows), *trials.notes]


def column_data(trials: Trials) -> dict[str, Any]:
    return {
        "rows": len(trials.inputs),
        "factors": trials.factor_names,
        "categorical": [trials.factor_names[index] for index in trials.categorical],
        "left_out": trials.left_out,
        "notes": trials.notes,
    }


@dataclass(frozen=True)
class FitReport:
    model: TrialModel
    validations: Sequence[Validation]

    @cached_property
    def effects(self) -> dict[str, Effect]:
        return self.model.effects()

    def data(self) -> dict[str, Any]:
        responses = {
            name: {
                "rmse": found.rmse["casehard"],
                "baselines": {
                    model: error for model, error in found.rmse.items() if model != "casehard"
                },
                "coverage": found.coverage,
                "folds": found.folds,
                "supports_a_model": found.supports_a_model,
                "effects": {factor: effect.size[k] for factor, effect in self.effects.items()},
            }
            for k, (name, found) in enumerate(
                zip(self.model.trials.responses, self.validations, strict=True)
            )
        }
        first = self.model.trials.responses[0]
        return {
            **column_data(self.model.trials),
            "target": first,
            **responses[first],
            "responses": responses,
        }

    def sections(self) -> list[Section]:
        trials = self.model.trials
        sections = [Section(f"{len(trials.inputs):,} rows", column_blocks(trials))]
        for k, (name, found) in enumerate(zip(trials.responses, self.validations, strict=True)):
            floor = found.rmse["mean"] or 1
            errors = [
                (model, figure(error), f"{error / floor:.2f}")
                for model, error in found.rmse.items()
            ]
            ranked = sorted(self.effects.items(), key=lambda item: -item[1].size[k])
            blocks: list[Block] = [
                Table(("Model", "Held-out RMSE", "Over the mean's"), errors),
                (
                    f"Whole settings were held out, in {found.folds} folds. The 90 % intervals "
                    f"held {100 * found.coverage:.0f} % of those runs."
                ),
            ]
            if not found.supports_a_model:
                blocks.append(
                    Caution(
                        f"this table supports no model of {name}: it predicts hardly better "
                        "than the mean."
                    )
                )
            blocks += [
                Table(
                    ("Factor", "Effect across its range"),
                    [(factor, figure(effect.size[k])) for factor, effect in ranked],
                ),
                self.picture(k),
            ]
            sections.append(Section(name, blocks))
        return sections

    def picture(self, response: int = 0) -> Picture:
        rows = math.ceil((1 + min(len(self.effects), _MOST_PANELS)) / 3)
        caption = (
            "Held-out predictions with 90 % intervals, then each factor's mean effect over the "
            "measured runs."
        )
        return Picture(caption, partial(self._draw, response, rows), (7.5, 2.5 * rows))

    def _draw(self, response: int, rows: int, canvas: Any) -> None:
        trials = self.model.trials
        measured, name = trials.outputs[:, response], literal(trials.responses[response])
        mean, low, high = self.validations[response].predictions
        ax = canvas.add_subplot(rows, 3, 1)
        ax.vlines(measured, low, high, color="0.75")
        ax.plot(measured, mean, "o", markersize=3)
        ax.axline((measured[0], measured[0]), slope=1, color="0.3", linewidth=0.7)
        ax.set(xlabel=f"Measured {name}", ylabel="Predicted")
        ranked = sorted(self.effects.items(), key=lambda item: -item[1].size[response])[
            :_MOST_PANELS
        ]
        for position, (label, effect) in enumerate(ranked, start=2):
            index = next(
                k
                for k, factor in enumerate(trials.factors)
                if label == factor.name or label.startswith(f"{factor.name} / ")
            )
            factor, ax = trials.factors[index], canvas.add_subplot(rows, 3, position)
            ax.plot(trials.inputs[:, index], measured, ".", color="0.65")
            ax.plot(
                effect.levels,
                effect.means[:, response],
                "s" if factor.labels or label != factor.name else "-",
            )
            ax.set(xlabel=literal(factor.name), ylabel=name)
            if factor.labels:
                ax.set_xticks(range(len(factor.labels)), list(map(literal, factor.labels)))


def prediction_rows(trials: Trials, inputs: Floats, prediction: Prediction) -> list[dict[str, Any]]:
    rows = []
    for setting, *estimates, outside in zip(inputs, *prediction, strict=True):
        row: dict[str, Any] = trials.decode(setting)
        for name, mean, low, high in zip(trials.responses, *estimates, strict=True):
            row |= {name: mean, f"{name} low": low, f"{name} high": high}
        row["outside tested range"] = ", ".join(np.compress(outside, trials.factor_names))
        rows.append(row)
    return rows


def prediction_blocks(rows: list[dict[str, Any]], coverage: float) -> list[Block]:
    table = Table(list(rows[0]), [list(map(figure, row.values())) for row in rows[:_MOST_ROWS]])
    blocks: list[Block] = [table, f"Low and high bound a new run with {100 * coverage:g} % chance."]
    if len(rows) > _MOST_ROWS:
        blocks.append(f"These are the first {_MOST_ROWS} rows. --csv and --json give them all.")
    if flagged := sum(bool(row["outside tested range"]) for row in rows):
        blocks.append(
            Caution(
                f"{flagged} of {len(rows)} settings lie outside what was tested, where the "
                "model only guesses."
            )
        )
    return blocks


def recommendation_data(advice: Recommendation) -> dict[str, Any]:
    predicted = {name: estimate._asdict() for name, estimate in advice.predicted.items()}
    return asdict(advice) | {"goal": str(advice.goal), "predicted": predicted}


def recommendation_blocks(advice: Recommendation) -> list[Block]:
    def spell(value: str | float) -> str:
        return value if isinstance(value, str) else f"{value:g}"

    def span(name: str) -> str:
        values = advice.as_good.get(name)
        if values is None:
            return "fixed"
        return (", " if isinstance(values[0], str) else " to ").join(
            dict.fromkeys(map(spell, values))
        )

    settings = [
        (
            name,
            spell(value),
            span(name),
            *(
                spell(other[name]) if other else "–"
                for other in (advice.best_tested, advice.next_trial)
            ),
        )
        for name, value in advice.setting.items()
    ]
    responses = [
        (
            name,
            figure(mean),
            f"{figure(low)} to {figure(high)}",
            figure(advice.best_tested_responses.get(name, "–")),
        )
        for name, (mean, low, high) in advice.predicted.items()
    ]
    blocks: list[Block] = [
        f"Goal: {advice.goal}",
        Table(
            (
                "Factor",
                "Recommended",
                "As good, for all the data show",
                "Best tested",
                "Next trial",
            ),
            settings,
        ),
        Table(("Response", "Predicted", "90 % interval", "Best tested"), responses),
    ]
    if advice.achieved:
        blocks.append(
            Table(
                ("Requirement", "Chance or pass rate"),
                [(n, f"{100 * v:.0f} %") for n, v in advice.achieved.items()],
            )
        )
    return [*blocks, *map(Caution, advice.cautions)]


def opinion_blocks(opinion: dict[str, Any]) -> list[Block]:
    low, high = opinion["interval"]
    weights = ", ".join(f"{name} {weight:.2f}" for name, weight in opinion["weights"].items())
    rows = [
        ("Weight above", f"{weights}, from how it did on held-out trials"),
        (
            "Its own interval",
            f"{opinion['factor']} {low:g} to {high:g}: {' '.join(opinion['reasons'][0].split())}",
        ),
        ("Its own choice", f"{opinion['value']:g}: {' '.join(opinion['reasons'][1].split())}"),
    ]
    return [
        "The language model. Its own choice is an opinion, unchecked against the data.",
        Table((), rows),
    ]
