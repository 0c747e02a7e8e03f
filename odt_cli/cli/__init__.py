"""The `odt` command. Commands parse, call and print; heavy imports wait until one runs."""
