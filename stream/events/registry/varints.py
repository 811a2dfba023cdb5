"""The integers of varying length that Avro and Protobuf share."""

MOST_BITS = 64


def read_varint(payload: bytes, at: int) -> tuple[int, int]:
    """The number, and the position after it."""
    number = 0
    for shift in range(0, MOST_BITS, 7):
        byte = payload[at]
        at += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number, at
    raise OverflowError


def read_zigzag(payload: bytes, at: int) -> tuple[int, int]:
    number, at = read_varint(payload, at)
    return (number >> 1) ^ -(number & 1), at
