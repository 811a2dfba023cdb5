"""`python -m stream` is `atn`, for when the script is not on the path."""

from stream.cli import main

main()
