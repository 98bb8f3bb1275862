"""Each module prints one or two tables: `run(options, report)`. It may `add_options(parser)`."""
