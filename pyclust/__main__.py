"""`python -m pyclust`."""

from .cli import main

raise SystemExit(main())
