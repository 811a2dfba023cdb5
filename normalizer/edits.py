"""Turns the model's log of changes into a post's edits."""

from bisect import bisect_left
from functools import cached_property

from torch import Tensor

from normalizer.catalog import names_in
from normalizer.result import Edit


class EditLog:
    """Shared by the results of one call, and read only when one of them is asked for its edits."""

    def __init__(self, origins: Tensor, rows: Tensor) -> None:
        self._origins = origins
        self._rows = rows

    def edits(self, post: int, text: str, offset: int) -> tuple[Edit, ...]:
        """`text` is the post's output, which starts at `offset` among all the outputs."""
        origins = self._origins[offset : offset + len(text)].tolist()
        return tuple(
            Edit(
                start, end, text[bisect_left(origins, start) : bisect_left(origins, end)], names_in(defenses)
            )
            for start, end, defenses, _ in self._merged.get(post, ())
        )

    def confidences(self, post: int) -> tuple[float, ...]:
        return tuple((1000 - uncertainty) / 1000 for *_, uncertainty in self._merged.get(post, ()))

    @cached_property
    def _merged(self) -> dict[int, list[list[int]]]:
        """By post. Changes that touch or overlap are one edit, as uncertain as the most uncertain of them."""
        by_post: dict[int, list[list[int]]] = {}
        # A model file without a judge has no column for that.
        for post, start, end, defenses, *column in sorted(self._rows.tolist()):
            merged, uncertainty = by_post.setdefault(post, []), sum(column)
            if merged and start <= (last := merged[-1])[1]:
                last[1:] = max(last[1], end), last[2] | defenses, max(last[3], uncertainty)
            else:
                merged.append([start, end, defenses, uncertainty])
        return by_post
