"""`python -m pinnate` is the same program as `pinnate`."""

from pinnate.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
