"""The command line: arguments, subcommands and the headless run."""
