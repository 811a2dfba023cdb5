"""One module for each command of `atn`. Whatever is not a command is in `support`.

Torch and Faust are imported inside the commands, so that `atn --help` is instant.
"""
