"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model that `build` wrote.")]
QueryFile = Annotated[
    Path | None,
    typer.Argument(
        metavar="[FILE]",
        help="The query rows. Default: standard input.",
        callback=lambda path: None if str(path) == "-" else path,
    ),
]
Columns = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="ROLES",
        help="The columns, by position (lemma,tag,form,features,-) or by header (lemma=Verb,tag=Gloss).",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="The input's code page, such as cp1252. Default: UTF-8."),
]
KeepGoing = Annotated[
    bool, typer.Option("--keep-going", help="Report an invalid row, print it with no answer, and continue.")
]
Jobs = Annotated[int, typer.Option("--jobs", "-j", min=1, help="The number of worker processes.")]
Seed = Annotated[int, typer.Option("--seed", help="The random seed.")]
Guess = Annotated[bool, typer.Option("--guess", help="Ignore features that no training tag has.")]
BeamWidth = Annotated[
    float | None,
    typer.Option("--beam", metavar="NATS", help="Search with every source and this beam, such as 20."),
]
