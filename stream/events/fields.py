"""Where an event holds its texts, and where their normalized forms go."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from normalizer import OptionError

REPORT_KEY = "normalization"
NORMALIZED_PREFIX = "normalized_"

JsonObject = dict[str, Any]


class TextField(NamedTuple):
    """`post.title` has the parents `("post",)`, the key `title` and the target `normalized_title`."""

    path: str
    parents: tuple[str, ...]
    key: str
    target: str

    def holder(self, event: JsonObject) -> JsonObject:
        """The object that has the text and gets its sibling; a throwaway if the path leads to none."""
        for parent in self.parents:
            child = event.get(parent)
            if not isinstance(child, dict):
                return {}
            event = child
        return event


def parse_text_fields(paths: str | Iterable[str]) -> tuple[TextField, ...]:
    """Read dotted paths, given one by one or as a comma-separated list. Raises `OptionError`."""
    listed = paths.split(",") if isinstance(paths, str) else paths
    fields = tuple(_parse(path) for path in dict.fromkeys(path.strip() for path in listed) if path)
    if not fields:
        raise OptionError("no text field is named; give one or more dotted paths, such as text,post.title")

    written = [REPORT_KEY, *(".".join((*field.parents, field.target)) for field in fields)]
    for field in fields:
        for path in written:
            if f"{field.path}.".startswith(f"{path}."):
                raise OptionError(
                    f"the text field {field.path!r} would be overwritten by the output {path!r}"
                )
    return fields


def _parse(path: str) -> TextField:
    *parents, key = path.split(".")
    if not (key and all(parents) and path.isprintable()):
        raise OptionError(f"the text field {path!r} is not a dotted path, such as post.title")
    return TextField(path, tuple(parents), key, NORMALIZED_PREFIX + key)
