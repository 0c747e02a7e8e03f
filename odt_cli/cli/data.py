"""`odt data`: the named datasets."""

from pathlib import Path

import click

from odt_cli.support.errors import InputError


@click.group()
def data() -> None:
    """List and fetch the named datasets.

    The paper's files are kept in the folder that ODT_DATA names, or else in your cache folder.
    ODT_DATA_URL replaces the address that they are downloaded from.
    """


@data.command("list", short_help="Show every known name.")
def list_datasets() -> None:
    """Show every known name, its shape, and whether it is on this machine."""
    from tabulate import tabulate

    from odt_cli.datasets import builtin, registry

    rows = [
        (name, "cp4im", entry.rows, entry.features, entry.classes, entry.state())
        for name, entry in registry.entries().items()
    ]
    for name in builtin.NAMES:
        problem, suite = builtin.build(name), "builtin" if name in builtin.SUITE else ""
        rows.append((name, suite, problem.n_rows, problem.n_features, problem.n_classes, "built in"))
    print(tabulate(rows, headers=("name", "suite", "rows", "features", "classes", "state")))
    print("\nGenerated at any size: blobs-ROWS, plane-ROWS, planted-ROWS and slope-ROWS, such as blobs-1000.")
    print(f"cp4im: {registry.credit()}.\nFolder: {registry.folder()}")


@data.command(short_help="Download or copy the paper's datasets.")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--from",
    "mirror",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Copy NAME.txt from this folder instead of downloading.",
)
def fetch(names: tuple[str, ...], mirror: Path | None) -> None:
    """Bring the paper's datasets (by default all 23) to this machine and check them."""
    from odt_cli.datasets import registry

    known = registry.entries()
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{unknown[0]!r} is not in the cp4im suite; `odt data list` shows what is")
    wanted = [known[name] for name in dict.fromkeys(names or known)]
    brought, faults = 0, []
    for entry in wanted:
        try:
            if registry.fetch(entry, mirror):
                brought += 1
        except InputError as fault:
            if not mirror:
                raise  # every further download would wait for the same failure
            faults.append(fault)
    summary = f"{len(wanted) - len(faults)} of {len(wanted)} datasets are in {registry.folder()}"
    if faults:
        raise InputError(f"{faults[0]} ({summary})")
    print(f"{summary} ({brought} new)")
