"""`python -m talos` is the `talos` command."""

from talos.cli.main import main

raise SystemExit(main())
