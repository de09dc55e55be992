"""What a calibration found."""

from dataclasses import asdict
from typing import Any

from casehard.carburizing.calibration import PARAMETERS, Calibration
from casehard.report.document import Block, Caution, Section, Table

_UNITS = {
    "beta": "β (mm/s)",
    "diffusivity_scale": "Diffusivity scale",
    "potential_offset": "Potential offset (%C)",
}


def _unit(quantity: str) -> str:
    return "mm" if quantity.startswith("depth") else "HV" if "hardness" in quantity else "%C"


def calibration_data(fit: Calibration) -> dict[str, Any]:
    return {
        "kinetics": asdict(fit.kinetics),
        "intervals": fit.intervals(),
        "error_factor": fit.error_factor,
        "residuals": [residual._asdict() for residual in fit.residuals],
    }


def calibration_sections(fit: Calibration) -> list[Section]:
    intervals = fit.intervals()
    values = [
        (
            _UNITS[name],
            f"{getattr(fit.kinetics, name):.3g}",
            "{:.3g} to {:.3g}".format(*intervals[name]),
        )
        for name in PARAMETERS
    ]
    rows = [
        (
            r.load,
            f"{r.quantity} ({_unit(r.quantity)})",
            *(f"{v:.4g}" for v in r[2:4]),
            *(f"{v:.3g}" for v in r[4:]),
        )
        for r in fit.residuals
    ]
    errors: list[Block] = [
        Table(
            ("Load", "Quantity", "Measured", "Fitted", "Error before", "After", "Held out"), rows
        ),
        "The held-out error comes from a calibration without that load, and is the one to "
        "expect on a new load. "
        "For a profile, values are means and errors are root mean squares.",
    ]
    if fit.error_factor > 1.5:
        errors.append(
            Caution(
                f"the fit misses the measurements by {fit.error_factor:.1f} times what their "
                "errors explain. The intervals allow for it; check the recipes and units."
            )
        )
    return [
        Section("The furnace", [Table(("Parameter", "Fitted", "90 % interval"), values)]),
        Section("Errors", errors),
    ]
