"""The ways to train a network. Each runs until `Training.record` raises `Finished`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from casehard._support.types import Floats
from casehard.learn.training import Finished, Training

_REFINEMENTS = 40
_NOISE_FREE_LOSS = 1e-4  # an error of 0.5 % of the targets' range
_MOST_DAMPING = 1e10
_LEAST_DAMPING = 1e-20


def levenberg_marquardt(training: Training, weights: Floats) -> None:
    if training.sampled:
        _sampled_levenberg_marquardt(training, weights)
    # MATLAB's trainlm: the damping starts at 0.001 on the unscaled J'J, and moves by tens.
    damping = 1e-3 / (training.rows * training.outputs)
    refinements = 0
    while True:
        weights, _, loss, slope, damping = training.objective.step(
            weights,
            0,
            training.rows,
            training.rows,
            max(damping, _LEAST_DAMPING),
            _MOST_DAMPING,
            10,
            refinements,
        )
        # Refined steps get further for their time, but would leap past a noisy table's best fit.
        noise_free = training.record(weights, loss, slope) < _NOISE_FREE_LOSS
        refinements = min(len(weights) // 20, _REFINEMENTS) * noise_free
        _check_damping(damping)


def _sampled_levenberg_marquardt(training: Training, weights: Floats) -> None:
    """The curvature comes from a few rows for each weight, and the gradient from many more.

    Both samples grow whenever a step gains much more on its own rows than on others.
    """
    curvature = max(len(weights), 500) / training.outputs
    batch, damping, monitored = 8 * curvature, 1e-2, np.inf
    while True:
        count = int(min(batch, training.rows))
        first = int(training.rng.integers(training.rows - count + 1))
        sample = int(np.clip(curvature, 1, count))
        weights, before, loss, slope, damping = training.objective.step(
            weights, first, count, sample, max(damping, 1e-12), _MOST_DAMPING, 2, _REFINEMENTS
        )
        earlier, monitored = monitored, training.record(weights, loss, slope)
        if 1 - monitored / earlier < 0.5 * (1 - loss / before):
            batch, curvature = (
                min(1.2 * batch, 1e6),
                min(1.1 * curvature, max(6 * len(weights), 5000) / training.outputs),
            )
        _check_damping(damping)


def _check_damping(damping: float) -> None:
    if damping > _MOST_DAMPING:
        raise Finished(f"damping: no step lowers the loss, even at a damping of {_MOST_DAMPING:g}")


def scaled_conjugate_gradient(training: Training, weights: Floats) -> None:
    """Møller, Neural Networks 6 (1993)."""
    loss, gradient = training.gradient(weights)
    direction, scale = -gradient, 5e-7
    for iteration in range(1, 10**9):
        square = direction @ direction + 1e-300
        probe = 1e-3 / np.sqrt(square)
        bend = direction @ (training.gradient(weights + probe * direction)[1] - gradient) / probe
        scale = max(scale, float(-2 * bend / square))
        bend += scale * square
        descent = -direction @ gradient
        trial = weights + descent / bend * direction
        new_loss, new_gradient = training.gradient(trial)
        agreement = 2 * bend * (loss - new_loss) / (descent**2 + 1e-300)
        if agreement >= 0:
            memory = (
                new_gradient @ (new_gradient - gradient) / (descent or 1)
                if iteration % len(weights)
                else 0
            )
            weights, loss, gradient, direction = (
                trial,
                new_loss,
                new_gradient,
                memory * direction - new_gradient,
            )
        if agreement >= 0.75:
            scale /= 4
        elif not agreement >= 0.25:
            scale = min(float(scale + bend * (1 - max(-1e3, float(agreement))) / square), 1e100)
        training.record(weights, loss, float(np.linalg.norm(gradient)))


def quasi_newton(method: str, training: Training, weights: Floats) -> None:
    from scipy.optimize import OptimizeResult, minimize

    def record(intermediate_result: OptimizeResult) -> None:
        training.record(intermediate_result.x, intermediate_result.fun)

    options = {"maxiter": 10**9, "gtol": 1e-10} | (
        {"maxfun": 10**9, "ftol": 0} if method == "L-BFGS-B" else {}
    )
    found = minimize(
        training.gradient, weights, jac=True, method=method, callback=record, options=options
    )
    raise Finished(f"converged: {found.message}")


def resilient(training: Training, weights: Floats) -> None:
    """Riedmiller and Braun's Rprop, with MATLAB's constants."""
    steps, previous = np.full_like(weights, 0.07), np.zeros_like(weights)
    while True:
        loss, gradient = training.gradient(weights)
        training.record(weights, loss, float(np.linalg.norm(gradient)))
        agreement = np.sign(gradient) * np.sign(previous)
        steps = np.minimum(steps * np.select([agreement > 0, agreement < 0], [1.2, 0.5], 1), 50)
        previous = np.where(agreement < 0, 0, gradient)
        weights = weights - np.sign(previous) * steps


def momentum(training: Training, weights: Floats, rate: float = 0.01, inertia: float = 0.9) -> None:
    """MATLAB's traingdm."""
    step = np.zeros_like(weights)
    while True:
        loss, gradient = training.gradient(weights)
        training.record(weights, loss, float(np.linalg.norm(gradient)))
        step = inertia * step - rate * (1 - inertia) * gradient
        weights = weights + step


def adaptive_rate(training: Training, weights: Floats, rate: float = 0.01) -> None:
    """MATLAB's traingda."""
    loss, gradient = training.gradient(weights)
    while True:
        trial = weights - rate * gradient
        new_loss, new_gradient = training.gradient(trial)
        if new_loss <= 1.04 * loss:
            rate *= 1.05 if new_loss < loss else 1
            weights, loss, gradient = trial, new_loss, new_gradient
        else:
            rate *= 0.7
        training.record(weights, loss, float(np.linalg.norm(gradient)))


# Each with the most weights that it takes: the first two keep a square matrix of that size.
TRAINERS: dict[str, tuple[Callable[[Training, Floats], None], int]] = {
    "lm": (levenberg_marquardt, 5000),
    "bfgs": (partial(quasi_newton, "BFGS"), 2000),
    "lbfgs": (partial(quasi_newton, "L-BFGS-B"), 1_000_000),
    "scg": (scaled_conjugate_gradient, 1_000_000),
    "rprop": (resilient, 1_000_000),
    "momentum": (momentum, 1_000_000),
    "adaptive": (adaptive_rate, 1_000_000),
}
