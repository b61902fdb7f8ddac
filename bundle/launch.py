"""Where the self-contained program starts."""

import sys

from csdesk.cli.main import main

sys.exit(main())
