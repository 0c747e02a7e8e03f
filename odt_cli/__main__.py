"""`python -m odt_cli` is `odt`."""

from odt_cli.cli import main

if __name__ == "__main__":
    main(prog_name="odt")
