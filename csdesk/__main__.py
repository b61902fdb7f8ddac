from csdesk.cli.main import main

raise SystemExit(main())
