"""The options that say how to read a file, shared by the commands that send one."""

from pathlib import Path
from typing import Annotated

import typer

Files = Annotated[list[Path], typer.Argument(help="Files or folders: CSV, xlsx, JSON, Parquet, gzip or zip.")]
Column = Annotated[
    list[str] | None,
    typer.Option(metavar="TARGET:NAME", help="Which column is which, such as train:Vehicle or code:#3."),
]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="TARGET:VALUE", help="A value that the file lacks.")
]
Ignore = Annotated[list[str] | None, typer.Option(metavar="NAME", help="A column to leave out.")]
Header = Annotated[
    str | None, typer.Option(metavar="A,B,C", help="The columns of a file without a header row.")
]
Sheet = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Read only this sheet.")]
Encoding = Annotated[str | None, typer.Option(help="Found by itself unless given.")]
Delimiter = Annotated[str | None, typer.Option(help="One of , ; | tab. Found by itself unless given.")]
