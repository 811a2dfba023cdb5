"""Turns the model's log of changes into a post's edits."""

from bisect import bisect_left

from torch import Tensor

from normalizer.catalog import names_in
from normalizer.result import Edit


class EditLog:
    """Shared by the results of one call, and read only when one of them is asked for its edits."""

    def __init__(self, origins: Tensor, rows: Tensor) -> None:
        self._origins = origins
        self._rows = rows
        self._rows_by_post: dict[int, list[list[int]]] | None = None

    def edits(self, post: int, text: str, offset: int) -> tuple[Edit, ...]:
        """`text` is the post's output, which starts at `offset` among all the outputs."""
        origins = self._origins[offset : offset + len(text)].tolist()
        return tuple(
            Edit(
                start, end, text[bisect_left(origins, start) : bisect_left(origins, end)], names_in(defenses)
            )
            for start, end, defenses, _ in self._merged(post)
        )

    def confidences(self, post: int) -> tuple[float, ...]:
        return tuple((1000 - uncertainty) / 1000 for *_, uncertainty in self._merged(post))

    def _merged(self, post: int) -> list[list[int]]:
        """Changes that touch or overlap are one edit, which is as uncertain as the most uncertain of them."""
        merged: list[list[int]] = []
        # A model file without a judge has no column for that.
        for start, end, defenses, *uncertainty in sorted(self._by_post().get(post, [])):
            if merged and start <= merged[-1][1]:
                _, last_end, last_defenses, last_uncertainty = merged[-1]
                merged[-1][1:] = (
                    max(last_end, end),
                    last_defenses | defenses,
                    max([last_uncertainty, *uncertainty]),
                )
            else:
                merged.append([start, end, defenses, sum(uncertainty)])
        return merged

    def _by_post(self) -> dict[int, list[list[int]]]:
        if self._rows_by_post is None:
            rows_by_post: dict[int, list[list[int]]] = {}
            for post, *row in self._rows.tolist():
                rows_by_post.setdefault(post, []).append(row)
            self._rows_by_post = rows_by_post
        return self._rows_by_post
