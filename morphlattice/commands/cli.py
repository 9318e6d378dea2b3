"""The `morphlattice` command: lists the subcommands, and turns errors into one line on stderr."""

import atexit
import gc
import signal
import sys
import warnings
from typing import Annotated

import typer

from morphlattice.commands.analyze import analyze
from morphlattice.commands.audit import audit, suggest
from morphlattice.commands.baseline import baseline
from morphlattice.commands.build import build
from morphlattice.commands.console import print_message, print_rows
from morphlattice.commands.diff import diff
from morphlattice.commands.evaluate import evaluate, split
from morphlattice.commands.expand import expand
from morphlattice.commands.export import export
from morphlattice.commands.fetch import fetch
from morphlattice.commands.fill import fill
from morphlattice.commands.gender import build_regender, counterfactuals, regender
from morphlattice.commands.grammar import explain, lattice, report, rules
from morphlattice.commands.info import info
from morphlattice.commands.lemmatize import build_lemmatizer, lemmatize
from morphlattice.commands.query import inflect, paradigm, score
from morphlattice.commands.segment import segment
from morphlattice.commands.suite import suite
from morphlattice.commands.wug import evaluate_wugs, generate_wugs, wug
from morphlattice.fst.errors import MorphlatticeError, create_missing_package_error

app = typer.Typer(
    help="Learn a language's inflection from (lemma, form, tag) triples.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print_rows([[f"morphlattice {version('morphlattice')}"]])
        raise typer.Exit


@app.callback()
def declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Declare the options that precede a subcommand. Their callbacks handle them."""


app.command()(build)
app.command()(inflect)
app.command()(score)
app.command()(paradigm)
app.command()(expand)
app.command()(rules)
app.command()(explain)
app.command()(lattice)
app.command()(report)
app.command()(diff)
app.command()(info)
app.command()(analyze)
app.command()(segment)
app.command()(fill)
app.command()(audit)
app.command()(suggest)
app.command()(export)
app.command()(evaluate)
app.command()(split)
app.command()(wug)
app.command()(generate_wugs)
app.command()(evaluate_wugs)
app.command()(baseline)
app.command()(fetch)
app.command()(build_lemmatizer)
app.command()(lemmatize)
app.command()(build_regender)
app.command()(regender)
app.command()(counterfactuals)
app.add_typer(suite, name="suite")


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. Typer handles SIGINT and a closed pipe without a message."""
    warnings.showwarning = lambda message, *_, **__: print_message(f"warning: {message}")
    # SystemExit unwinds the stack, which removes temporary files. Under `nohup`, SIGHUP stays ignored.
    for signal_number in signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, lambda number, _: sys.exit(128 + number))
    # A grammar is millions of small objects. Searching them for cycles, often and again at exit, is slow.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="morphlattice")
        return
    except MorphlatticeError as error:
        print_message(error)
    except ModuleNotFoundError as error:
        print_message(create_missing_package_error(error.name or str(error)))
    except OSError as error:
        print_message(f"{error.filename or 'morphlattice'}: {error.strerror or error}")
    except MemoryError:
        print_message("morphlattice: out of memory")
    sys.exit(1)
