import platform

from casehard._support import native
from casehard._support.threads import usable_cores
from casehard._support.version import __version__
from casehard.carburizing.steel import GRADES
from casehard.cli.options import AsJson
from casehard.cli.output import show
from casehard.report.document import Table


def info(as_json: AsJson = False) -> None:
    """Show the version and the compiled module in use."""
    facts: dict[str, object] = {
        "version": __version__,
        "instruction_set": native.INSTRUCTION_SET,
        "available_instruction_sets": native.AVAILABLE,
        "module": native.core.__name__,
        "compiler": native.core.compiler,
        "eigen": ".".join(map(str, native.core.eigen_version)),
        "python": platform.python_version(),
        "platform": platform.platform(),
        "cores": usable_cores(),
        "grades": list(GRADES),
    }
    rows = [
        (name.replace("_", " "), ", ".join(v) if isinstance(v, list) else str(v))
        for name, v in facts.items()
    ]
    show(as_json, lambda: facts, lambda: [Table((), rows)])
