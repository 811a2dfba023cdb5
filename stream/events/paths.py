"""The notation for a place in an event: `post.title`, `embeds[].description`, `meta["post.body"]`."""

import json
import re
from collections.abc import Iterable

from normalizer import OptionError

# A key, or None for every item of an array.
Step = str | None

QUOTED = r'"(?:[^"\\]|\\.)*"'
STEP = re.compile(rf"\.(?P<bare>[^.\[\]]+)|\[(?P<quoted>{QUOTED})?\]")
# A comma inside a quoted key does not end a path.
LISTED_PATH = re.compile(rf"(?:\[{QUOTED}\]|[^,])+")
NEEDS_NO_QUOTES = re.compile(r"(?! )[^.,\[\]]+(?<! )")


def split_paths(paths: str | Iterable[str]) -> list[str]:
    """The paths of a comma-separated list, or of several such lists."""
    lists = [paths] if isinstance(paths, str) else paths
    return [path.strip() for listed in lists for path in LISTED_PATH.findall(listed) if path.strip()]


def parse_path(path: str) -> tuple[Step, ...]:
    """Raises `OptionError`."""
    malformed = OptionError(
        f"the text field {path!r} is not a dotted path, such as post.title, embeds[].description or "
        'meta["post.body"]'
    )
    source = path if path.startswith('["') else f".{path}"
    if STEP.sub("", source) or not path.isprintable():
        raise malformed
    try:
        return tuple(
            json.loads(step["quoted"]) if step["quoted"] else step["bare"] for step in STEP.finditer(source)
        )
    except ValueError:
        raise malformed from None


def spell_path(steps: Iterable[Step | int]) -> str:
    """The inverse of `parse_path`. A number stands for one item of an array: `embeds[0].description`."""
    return "".join(map(_spell_step, steps)).removeprefix(".")


def _spell_step(step: Step | int) -> str:
    if not isinstance(step, str):
        return "[]" if step is None else f"[{step}]"
    if step.isprintable() and NEEDS_NO_QUOTES.fullmatch(step):
        return f".{step}"
    return f"[{json.dumps(step, ensure_ascii=not step.isprintable())}]"
