"""Where an event holds its texts, and where their other forms go."""

from collections.abc import Container, Iterable
from itertools import permutations
from typing import Any, Literal, NamedTuple

from normalizer import OptionError
from stream.events.paths import Step, parse_path, spell_path, split_paths

REPORT_KEY = "normalization"
NORMALIZED_PREFIX = "normalized_"
ORIGINAL_PREFIX = "original_"

JsonObject = dict[str, Any]
Markup = Literal["html", "markdown"]
OutputMode = Literal["add", "replace"]
# For each array on the way to a text, the position in it.
Indexes = tuple[int, ...]


class TextField(NamedTuple):
    """`post.title` has the parents `("post",)`, the key `title` and the target `normalized_title`.

    The target is the sibling that we write, so in the mode `replace` it is `original_title`.
    """

    path: str
    parents: tuple[Step, ...]
    key: str
    target: str
    # How many arrays lie between the key and the texts: 1 for `tags[]`.
    depth: int = 0
    markup: Markup | None = None
    # A user name or a handle, and no prose.
    is_name: bool = False

    def holders(self, event: JsonObject) -> list[tuple[JsonObject, Indexes]]:
        """The objects that have the texts and get their siblings."""
        if None not in self.parents:
            node: Any = event
            for step in self.parents:
                node = node.get(step) if isinstance(node, dict) else None
            return [(node, ())] if isinstance(node, dict) else []
        found: list[tuple[Any, Indexes]] = [(event, ())]
        for step in self.parents:
            if step is None:
                found = [
                    (item, (*indexes, index))
                    for node, indexes in found
                    if isinstance(node, list)
                    for index, item in enumerate(node)
                ]
            else:
                found = [(node.get(step), indexes) for node, indexes in found if isinstance(node, dict)]
        return [holder for holder in found if isinstance(holder[0], dict)]

    def siblings(self, taken: Container[str]) -> list[str]:
        """The target, and where `original_text` is taken, the names that its value may be moved to."""
        names = [self.target]
        while self.target.startswith(ORIGINAL_PREFIX) and names[-1] in taken:
            names.append(ORIGINAL_PREFIX + names[-1])
        return names

    def path_at(self, indexes: Indexes) -> str:
        """The path with its arrays' positions filled in, as far as they are given: `embeds[0].title`."""
        if not indexes:
            return self.path
        positions = iter(indexes)
        steps = (*self.parents, self.key, *[None] * self.depth)
        return spell_path(next(positions, None) if step is None else step for step in steps)


def parse_text_fields(
    paths: str | Iterable[str],
    html: str | Iterable[str] = (),
    markdown: str | Iterable[str] = (),
    output_mode: OutputMode = "add",
    names: str | Iterable[str] = (),
) -> tuple[TextField, ...]:
    """Read paths, given one by one or as comma-separated lists. Raises `OptionError`.

    A field with markup or with a name is a text field, whether or not `paths` lists it too.
    """
    prefix = ORIGINAL_PREFIX if output_mode == "replace" else NORMALIZED_PREFIX
    by_steps: dict[tuple[Step, ...], TextField] = {}
    kinds: dict[Markup | None, str | Iterable[str]] = {None: paths, "html": html, "markdown": markdown}
    for markup, listed in kinds.items():
        for path in split_paths(listed):
            steps = parse_path(path)
            if steps in by_steps and by_steps[steps].markup not in (None, markup):
                raise OptionError(f"the text field {path!r} is named as both HTML and Markdown; keep one")
            by_steps[steps] = _field(path, steps, prefix, markup)
    for path in split_paths(names):
        steps = parse_path(path)
        if steps in by_steps and by_steps[steps].markup:
            raise OptionError(f"the text field {path!r} is named as both markup and a user name; keep one")
        by_steps[steps] = _field(path, steps, prefix, None)._replace(is_name=True)
    if not by_steps:
        raise OptionError("no text field is named; give one or more dotted paths, such as text,post.title")
    fields = tuple(by_steps.values())
    _refuse_overlaps(fields)
    return fields


def fold(key: str) -> str:
    """Equal for keys that a JSON reader which ignores case, as Go's does, may take for the same."""
    return key.lower() if key.isascii() else _fold_beyond_ascii(key)


def _fold_beyond_ascii(key: str) -> str:
    # The long s, the Kelvin sign and both Turkish i's match plain letters in some readers.
    return key.replace("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}", "i").upper().casefold()


def _field(path: str, steps: tuple[Step, ...], prefix: str, markup: Markup | None) -> TextField:
    position, key = max((position, step) for position, step in enumerate(steps) if step is not None)
    return TextField(path, steps[:position], key, prefix + key, len(steps) - position - 1, markup)


def _refuse_overlaps(fields: tuple[TextField, ...]) -> None:
    written = [(REPORT_KEY,), *((*field.parents, field.target) for field in fields)]
    for field in fields:
        for steps in written:
            if _folded((*field.parents, field.key))[: len(steps)] == _folded(steps):
                raise OptionError(
                    f"the text field {field.path!r} would be overwritten by the output {spell_path(steps)!r}"
                )
    for first, second in permutations(fields, 2):
        if (first.parents, first.key) == (second.parents, second.key):
            raise OptionError(f"the text fields {first.path!r} and {second.path!r} are one field; keep one")


def _folded(steps: Iterable[Step]) -> list[Step]:
    return [step and fold(step) for step in steps]
