"""The casehard command. Each subcommand imports what it needs when it runs, to start quickly."""

import sys

import typer

from casehard._support.errors import InputError
from casehard.cli.calibrate import calibrate
from casehard.cli.design import design
from casehard.cli.examples import examples
from casehard.cli.fit import fit
from casehard.cli.info import info
from casehard.cli.output import message
from casehard.cli.predict import predict
from casehard.cli.recommend import recommend
from casehard.cli.reproduce import reproduce
from casehard.cli.simulate import simulate
from casehard.cli.sweep import sweep
from casehard.cli.train import train

app = typer.Typer(
    help="Carburizing simulation and process models for gears and bearings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    simulate,
    sweep,
    design,
    calibrate,
    train,
    fit,
    predict,
    recommend,
    reproduce,
    examples,
    info,
):
    app.command()(command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="casehard")
    except InputError as error:
        message(f"Error: {error}")
        sys.exit(2)
