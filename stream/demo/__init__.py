"""The parts of `atn demo`: topics of its own, a real worker on them, sample posts and their display."""
