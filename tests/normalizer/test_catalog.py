import pytest

from normalizer import ModelError
from normalizer.catalog import MOST_DEFENSES, REGISTRY, Registration, check_registry


def test_one_defense_too_many_is_refused():
    def registry(count):
        return tuple(Registration(bit, f"defense_{bit}", "") for bit in range(count))

    check_registry(registry(MOST_DEFENSES))
    with pytest.raises(ModelError, match=f"room for {MOST_DEFENSES} defenses"):
        check_registry(registry(MOST_DEFENSES + 1))


def test_bit_that_is_taken_is_refused():
    with pytest.raises(ModelError, match="one bit of its own"):
        check_registry((*REGISTRY, Registration(3, "new", "")))
