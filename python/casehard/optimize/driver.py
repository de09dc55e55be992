"""The loop that every swarm method shares."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import Bounds, OptimizeResult

from casehard._support.errors import InputError, choice, finite_array, whole_number
from casehard._support.types import Floats
from casehard.optimize.dragonfly import dragonfly_step
from casehard.optimize.grey_wolf import grey_wolf_step
from casehard.optimize.particle_swarm import particle_swarm_step
from casehard.optimize.slime_mould import slime_mould_step
from casehard.optimize.sparrow import improved_sparrow_step, sparrow_step, tent_sequence
from casehard.optimize.swarm import Swarm

METHODS: dict[str, Callable[[Swarm], Floats]] = {
    "issa": improved_sparrow_step,
    "ssa": sparrow_step,
    "sma": slime_mould_step,
    "gwo": grey_wolf_step,
    "pso": particle_swarm_step,
    "dragonfly": dragonfly_step,
}
# As published, these two move a member to its trial even when that is worse. They also explore by
# steps in proportion to the distance from the origin, so theirs stays a little off the best point.
_ORIGIN_DRIVEN = ("sma", "gwo")
_ORIGIN_OFFSET = 0.05  # of the box, falling to 0
# A search has stalled if it gains less than this share of its gain so far in so many iterations.
_STALL = (1e-4, 4)
MOST_VALUES = 20_000_000  # population × dimensions
_WORST = 1e300


def minimize(
    f: Callable[[Floats], Any],
    bounds: Any,
    method: str = "issa",
    population: int = 30,
    iterations: int = 100,
    vectorized: bool = False,
    seed: int | np.random.Generator | None = 0,
    *,
    callback: Callable[[OptimizeResult], object] | None = None,
    as_published: bool = False,
) -> OptimizeResult:
    """Minimise `f` within `bounds`, a (low, high) pair for each dimension.

    `f` is called at `population × iterations` points, never outside the bounds; if `vectorized`, it
    takes (population, dimensions). A point that gives NaN loses. `callback` gets the result so far
    after each iteration, and stops the search by returning True. The result's `history` holds the
    best value after each iteration.

    The papers' rules pull toward the origin and depend on the units of `x` and `f`. By default they
    run around the best point instead, on scaled values, and a stalled search spends a quarter of
    its members on probing single coordinates. `as_published` turns all that off.

    >>> round(minimize(lambda x: ((x - 3) ** 2).sum(), [(0, 10)] * 2).fun, 6)
    0.0
    """
    step = METHODS[choice("method", method, METHODS)]
    low, high = _box(bounds)
    population = whole_number("population", population, 4, min(10_000, MOST_VALUES // len(low)))
    iterations = whole_number("iterations", iterations, 1, 10_000_000)
    rng, width = np.random.default_rng(seed), high - low

    # The search keeps to the unit box, so that moving or stretching the problem changes nothing.
    floor, ceiling = (low, high) if as_published else (np.zeros_like(low), np.ones_like(low))

    def points(state: Floats) -> Floats:
        return state.copy() if as_published else np.minimum(low + state * width, high)

    def evaluate(state: Floats) -> Floats:
        values = np.asarray(
            f(points(state)) if vectorized else [f(x) for x in points(state)], dtype=float
        )
        if values.size != len(state):
            raise InputError(
                f"f must give one number for each point, but gave shape {values.shape} for "
                f"{len(state)}."
            )
        return np.asarray(np.fmax(np.fmin(values.reshape(-1), _WORST), -_WORST))

    latest = rng.random((population, len(low)))
    if method == "issa":
        latest = tent_sequence(rng.random(len(low)), latest)
    latest = floor + latest * (ceiling - floor)
    positions, fitness, velocity = latest, evaluate(latest), np.zeros_like(latest)
    leaders, leader_fitness = positions[:0], fitness[:0]
    trial_fitness, stopped = fitness, False
    history: list[float] = []

    def result() -> OptimizeResult:
        found = bool(leader_fitness[0] < _WORST)
        return OptimizeResult(
            x=points(leaders[0]), fun=history[-1] if found else np.nan, nit=len(history),
            nfev=population * len(history), success=found,
        )  # fmt: skip

    for iteration in range(1, iterations + 1):
        pool = np.concatenate([leader_fitness, trial_fitness])
        top = pool.argsort(kind="stable")[:3]
        leaders, leader_fitness = np.concatenate([leaders, latest])[top], pool[top]
        history.append(float(leader_fitness[0]))
        stopped = callback is not None and bool(callback(result()))
        if stopped or iteration == iterations:
            break

        order = fitness.argsort(kind="stable")
        positions, fitness, latest, velocity = (
            positions[order],
            fitness[order],
            latest[order],
            velocity[order],
        )
        origin, zero, unit = np.zeros(1), 0.0, 1.0
        if not as_published:
            origin, zero = leaders[0], leader_fitness[0]
            if method in _ORIGIN_DRIVEN:
                origin = origin + rng.normal(
                    0, _ORIGIN_OFFSET * (1 - iteration / iterations), len(low)
                )
            gaps = fitness[(fitness > zero) & (fitness < _WORST)] - zero
            unit = gaps[len(gaps) // 2] if len(gaps) else 1.0
        with np.errstate(over="ignore", invalid="ignore"):
            swarm = Swarm(
                positions - origin, np.minimum((fitness - zero) / unit, _WORST), latest - origin, velocity,
                leaders - origin, np.minimum((leader_fitness - zero) / unit, _WORST),
                floor - origin, ceiling - origin, iteration, iterations, as_published, rng,
            )  # fmt: skip
            trial = step(swarm) + origin
        if not as_published and _has_stalled(history):
            trial[-(population // 4) :] = _probes(leaders[0], population // 4, rng)
        trial = np.fmax(np.fmin(trial, ceiling), floor)
        latest, velocity, trial_fitness = trial, trial - latest, evaluate(trial)
        moves = (trial_fitness <= fitness) | (as_published and method in _ORIGIN_DRIVEN)
        positions, fitness = (
            np.where(moves[:, None], trial, positions),
            np.where(moves, trial_fitness, fitness),
        )

    final = result()
    final.history = np.where(np.array(history) < _WORST, history, np.nan)
    final.message = "The callback stopped the search." if stopped else "All iterations are done."
    if not final.success:
        final.message = "f was NaN or infinite at every point."
    return final


def _has_stalled(history: list[float]) -> bool:
    share, span = _STALL
    return len(history) > span and history[-1 - span] - history[-1] <= share * (
        history[0] - history[-1]
    )


def _probes(best: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The best point, each time with one coordinate thrown by a heavy-tailed step."""
    probes = np.tile(best, (count, 1))
    probes[np.arange(count), rng.integers(len(best), size=count)] += 0.1 * rng.standard_cauchy(
        count
    )
    return probes


def _box(bounds: Any) -> tuple[Floats, Floats]:
    box = finite_array(
        "bounds", np.column_stack([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else bounds
    )
    if box.ndim != 2 or box.shape[1] != 2 or not len(box):
        raise InputError(
            f"bounds must be a (low, high) pair for each dimension, not shape {box.shape}."
        )
    if (wrong := (box[:, 0] > box[:, 1]) | (np.abs(box).max(axis=1) > 1e150)).any():
        index = wrong.argmax()
        raise InputError(
            f"bounds[{index}] = {box[index].tolist()} must have low ≤ high, within ±1e150."
        )
    return box[:, 0], box[:, 1]
