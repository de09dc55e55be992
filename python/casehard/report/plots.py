"""Plots of recipes and fields. Each draws on the axes given, or on new ones, and returns them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from casehard._support.errors import InputError
from casehard._support.types import Floats
from casehard.carburizing.field import CarbonField
from casehard.carburizing.hardness import Hardness, hardness_level
from casehard.carburizing.recipe import Recipe
from casehard.carburizing.result import Result
from casehard.geometry.boundary import norm
from casehard.geometry.cells import as_triangles
from casehard.geometry.section_grid import SectionGrid

_MOST_SITES = 8


def axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def literal(text: str) -> str:
    """Keeps matplotlib from reading a user's name as mathematics."""
    return text.replace("$", r"\$")


def legend(ax: Any, handles: Sequence[Any], names: Iterable[str]) -> None:
    """Names are set afterwards, since matplotlib hides those that begin with an underscore."""
    box = ax.legend(handles, ["-"] * len(handles), frameon=False)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(literal(name))


def _shown(field: CarbonField, sites: Sequence[str] | None) -> Sequence[str]:
    return list(sites or field.sites)[:_MOST_SITES]


def plot_profiles(
    field: CarbonField, ax: Any, at_carbon: float, sites: Sequence[str] | None = None
) -> Any:
    ax, sites = axes(ax), _shown(field, sites)
    profiles = [field.profile(site) for site in sites]
    lines = [ax.plot(*profile)[0] for profile in profiles]
    ax.axhline(at_carbon, color="0.4", linestyle=":", linewidth=1)
    changed = [
        depth[np.abs(carbon - field.core_carbon) > 0.004].max(initial=0)
        for depth, carbon in profiles
    ]
    ax.set(xlabel="Depth (mm)", ylabel="Carbon (%)", xlim=(0, 1.05 * max(changed) or None))
    ax.grid(alpha=0.25)
    legend(ax, lines, sites)
    return ax


def plot_field(
    field: CarbonField, ax: Any, at_carbon: float, sites: Sequence[str] | None = None
) -> Any:
    return plot_nodal(field, field.carbon, "Carbon (%)", ax, at_carbon, sites)


def plot_nodal(
    field: CarbonField,
    values: Floats,
    label: str,
    ax: Any,
    level: float | None,
    sites: Sequence[str] | None,
) -> Any:
    """Any nodal values on a field's mesh, with a line at `level`."""
    from matplotlib.tri import Triangulation

    mesh = field.mesh
    if not isinstance(mesh, SectionGrid):
        raise InputError("a 1D part has no section to draw. Use plot.")
    ax = axes(ax)
    triangles = Triangulation(mesh.nodes[:, 0], mesh.nodes[:, 1], as_triangles(mesh.cells))
    colours = ax.tripcolor(triangles, values, shading="gouraud", cmap="viridis", rasterized=True)
    if level is not None and values.min() < level < values.max():
        ax.tricontour(triangles, values, [level], colors="white", linewidths=0.9)
    labels = {mesh.sites[name]: name for name in reversed(_shown(field, sites))}
    for (point, direction), name in labels.items():
        ax.plot(*point, "o", color="crimson", markersize=3.5, clip_on=False)
        offset = -13 * np.array(direction)
        ax.annotate(
            literal(name), point, offset, textcoords="offset points", ha="center", va="center", fontsize=8,
            bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1},
        )  # fmt: skip
    # Where the part goes on beyond a cut, show the surface and the case under it.
    surface = np.vstack(
        [mesh.rim.points[~mesh.rim.cut], mesh.rim.points[mesh.rim.following][~mesh.rim.cut]]
    )
    reach = 4 * field.grading.deep
    low = np.maximum(surface.min(axis=0) - reach, mesh.nodes.min(axis=0))
    high = np.minimum(surface.max(axis=0) + reach, mesh.nodes.max(axis=0))
    margin = 0.09 * (high - low).max()
    names = ("r (mm)", "z (mm)") if mesh.radial_power else ("x (mm)", "y (mm)")
    ax.set(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin))
    ax.set(aspect="equal", xlabel=names[0], ylabel=names[1])
    ax.figure.colorbar(colours, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=label)
    return ax


def plot_outline_depths(
    field: CarbonField, ax: Any, at_carbon: float, sites: Sequence[str] | None = None
) -> Any:
    ax, along = axes(ax), field.along_outline(at_carbon)
    ax.plot(along.position, along.depth)
    for name in _shown(field, sites):
        position = along.position[norm(along.points - field.sites[name].point).argmin()]
        ax.axvline(position, color="0.6", linewidth=0.7)
        ax.text(
            position,
            0.03,
            f" {literal(name)}",
            transform=ax.get_xaxis_transform(),
            rotation=90,
            ha="right",
            fontsize=8,
        )
    top = 1.1 * np.nan_to_num(along.depth).max() or 1
    ax.set(
        xlabel="Distance along the surface (mm)",
        ylabel=f"Depth at {at_carbon:g} %C (mm)",
        ylim=(0, top),
    )
    ax.grid(alpha=0.25)
    return ax


def plot_recipe(recipe: Recipe, ax: Any = None) -> Any:
    ax, curve = axes(ax), recipe.curve()
    ax.plot(curve.hours, curve.celsius, color="tab:red")
    ax.set(xlabel="Time (h)", xlim=(0, recipe.hours))
    ax.set_ylabel("Temperature (°C)", color="tab:red")
    ax.margins(y=0.25)
    if np.isfinite(curve.potential).any():
        twin = ax.twinx()
        twin.plot(curve.hours, curve.potential, color="tab:blue", linestyle="--")
        twin.set_ylabel("Potential (%C)", color="tab:blue")
        twin.set_ylim(0, 1.25 * np.nanmax(curve.potential) or 1)
    ends = np.cumsum([stage.hours for stage in recipe.stages])
    boosts = [
        (end - s.hours, s.hours)
        for s, end in zip(recipe.stages, ends, strict=True)
        if s.kind == "boost"
    ]
    ax.broken_barh(boosts, (0, 1), transform=ax.get_xaxis_transform(), color="tab:blue", alpha=0.35)
    return ax


def plot_history(result: Result, ax: Any, at_carbon: float, site: str | None = None) -> Any:
    ax, history, curve = axes(ax), result.history(at_carbon, site), result.recipe.curve()
    celsius = np.interp(history.hours, curve.hours, curve.celsius)
    acm = [result.kinetics.acm(result.steel, c) if c >= 750 else np.nan for c in celsius]
    lines = ax.plot(history.hours, history.surface_carbon) + ax.plot(
        history.hours, acm, ":", color="0.3"
    )
    ax.set(xlabel="Time (h)", ylabel="Carbon (%)", xlim=(0, result.recipe.hours), ylim=(0, None))
    twin = ax.twinx()
    lines += twin.plot(history.hours, history.case_depth, "--", color="tab:green")
    twin.set(ylabel=f"Depth at {at_carbon:g} %C (mm)", ylim=(0, None))
    ax.legend(lines, ["surface carbon", "Acm", "depth"], frameon=False, loc="lower right")
    return ax


def plot_hardness(
    hardness: Hardness, ax: Any, at_hardness: float, sites: Sequence[str] | None = None
) -> Any:
    ax, sites = axes(ax), _shown(hardness.field, sites)
    profiles = [hardness.profile(site) for site in sites]
    lines = [ax.plot(profile.depth, profile.hv)[0] for profile in profiles]
    ax.axhline(hardness_level(at_hardness), color="0.4", linestyle=":", linewidth=1)
    reach = min(5 * hardness.field.grading.deep, max(profile.depth[-1] for profile in profiles))
    ax.set(xlabel="Depth (mm)", ylabel="Hardness (HV)", xlim=(0, reach))
    ax.grid(alpha=0.25)
    legend(ax, lines, sites)
    return ax
