"""One module for each command of `atn`, and the helpers they share.

Torch and Faust are imported inside the commands, so that `atn --help` is instant.
"""
