"""Runs the `csdesk` command for `python -m csdesk`."""

from csdesk.cli.main import main

raise SystemExit(main())
