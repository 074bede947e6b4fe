"""`python -m morelli`."""

from morelli.cli import main

main()
