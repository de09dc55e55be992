"""Inputs that tests and benchmarks share."""

import numpy as np

import casehard as ch

STEEL = ch.Steel.grade("20Cr2Ni4A")
PLAIN = ch.Kinetics("tibbetts", alloy_factor=False, saturation=False)


def recipe(*stages):
    return ch.Recipe([ch.Stage(*stage) for stage in stages])


LOADS = {
    1: recipe((910, 7, 1.2), (910, 2.5, 0.8), (820, 0.7, 0.8)),
    2: recipe((910, 3.5, 1.2), (910, 1, 0.9), (820, 0.7, 0.9)),
    3: recipe((920, 14.5, 1.2), (920, 6, 0.8), (820, 2, 0.8)),
    4: recipe((920, 12, 2.0), (920, 12, 0.9), (820, 0.7, 0.9)),
}
BENCHMARK_RECIPE = recipe((920, 9, 1.2), (910, 6, 0.85), (820, 0.7, 0.85))


def constant_diffusivity(diffusivity=2e-5, beta=1.5e-4):
    return ch.Kinetics(ch.Arrhenius(diffusivity, 0), beta, alloy_factor=False, saturation=False)


def benchmark_lines(count=27):
    return 7.5 * (1 + np.tanh(1.8 * np.linspace(-1, 1, count)) / np.tanh(1.8))


def tensor_mesh(x, y):
    """Nodes and counter-clockwise quadrilaterals."""
    nodes = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    n = np.arange(len(nodes)).reshape(len(y), len(x))
    return nodes, np.stack([n[:-1, :-1], n[:-1, 1:], n[1:, 1:], n[1:, :-1]], axis=-1).reshape(-1, 4)


def benchmark_square(count=27):
    return ch.Mesh(*tensor_mesh(benchmark_lines(count), benchmark_lines(count)))


def vacuum_recipe(pulses=40, celsius=960):
    """One-minute boosts with lengthening pauses, then a final diffusion."""
    stages = []
    for pause in np.linspace(2, 20, pulses):
        stages += [ch.Stage.boost(celsius, 1 / 60), ch.Stage.diffuse(celsius, pause / 60)]
    return ch.Recipe([*stages, ch.Stage.diffuse(celsius, 1)])


def random_recipe(rng):
    """Gas or vacuum, from a few minutes to days, with ramps and late changes."""
    celsius, hours = rng.uniform(840, 1030), 10 ** rng.uniform(-0.8, 1.8)
    stages = [ch.Stage(celsius, rng.uniform(0.5, 2), 0.5, ramp=True)] if rng.random() < 0.3 else []
    if rng.random() < 0.25:
        pulses = rng.integers(2, 25)
        flux = None if rng.random() < 0.6 else 10 ** rng.uniform(-3.7, -2.7)
        for share in np.linspace(0.3, 1.7, pulses):
            stages.append(ch.Stage.boost(celsius, rng.uniform(0.5, 3) / 60, flux))
            stages.append(ch.Stage.diffuse(celsius, 0.7 * share * min(hours, 12) / pulses))
        return ch.Recipe([*stages, ch.Stage.diffuse(celsius, rng.uniform(0.05, 0.3) * hours)])
    finish = rng.uniform(0.65, 0.95)
    stages.append(ch.Stage(celsius, hours, rng.uniform(0.9, 1.5)))
    if rng.random() < 0.85:
        stages.append(
            ch.Stage(celsius - rng.uniform(0, 30), hours * rng.uniform(0.03, 0.7), finish)
        )
    if rng.random() < 0.4:
        stages.append(ch.Stage(840, rng.uniform(0.3, 2), finish, ramp=True))
    if rng.random() < 0.7:
        stages.append(ch.Stage(rng.uniform(810, 850), rng.uniform(0.1, 1.5), finish))
    return ch.Recipe(stages)


def random_kinetics(rng):
    law = rng.choice(["agren", "tibbetts", "lee"])
    return ch.Kinetics(str(law), 10 ** rng.uniform(-4.1, -3.3), saturation=bool(rng.random() < 0.8))


def furnace_log(source, seconds_apart=1.0, seed=0):
    """Hours, temperature and potential as a recorder sees them, with noise."""
    rng, curve = np.random.default_rng(seed), source.curve()
    hours = np.arange(0, 3600 * source.hours + seconds_apart / 2, seconds_apart) / 3600
    celsius = np.interp(hours, curve.hours, curve.celsius) + rng.normal(0, 2, len(hours))
    potential = np.interp(hours, curve.hours, curve.potential) + rng.normal(0, 0.02, len(hours))
    return hours, celsius, potential


def whole_gear(tooth, teeth=None, every=10):
    """The outline of a gear, or of a sector with some of its teeth."""
    outline = tooth.outline
    order = np.roll(np.arange(len(outline.points)), -np.argmax(~outline.cut))
    order = order[~outline.cut[order]]
    order = order[(np.arange(len(order)) % every == 0) | (np.abs(outline.turns[order]) > 0.3)]
    pitch = (outline.points[order] - tooth.centre) @ [1, 1j]
    turns = np.exp(2j * np.pi * np.arange(teeth or tooth.teeth) / tooth.teeth)
    points = np.r_[np.outer(turns, pitch).ravel(), [0] * bool(teeth)]
    return np.column_stack([points.real, points.imag])


def write_dxf(path, draw, units=4):
    import ezdxf

    drawing = ezdxf.new(units=units, setup=["linetypes"])
    draw(drawing.modelspace())
    drawing.saveas(path)
    return path
