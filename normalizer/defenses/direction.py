"""Direction overrides: `<RIGHT-TO-LEFT OVERRIDE>nwolc<POP>` reads `clown`.

Left alone: posts with right-to-left letters of their own, unless an override reverses Latin ones.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.defenses.base import CharacterDefense
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, consecutive, expand, find, owners, runs, sum_by, totals_before
from normalizer.tables.materials import Materials


class Direction(CharacterDefense):
    FIRST_CONTROL: Final[int] = ord("\N{LEFT-TO-RIGHT EMBEDDING}")
    POP: Final[int] = ord("\N{POP DIRECTIONAL FORMATTING}")
    OVERRIDE: Final[int] = ord("\N{RIGHT-TO-LEFT OVERRIDE}")
    # Each level is one more pass over the text; a disguise needs two or three.
    DEEPEST_LEVEL: Final[int] = 15

    def __init__(self, materials: Materials) -> None:
        super().__init__("direction")

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        overrides = find(batch.codes == self.OVERRIDE)
        if overrides.size(0) == 0:
            return
        posts = find(batch.count_by_post(overrides) > 0)
        text = batch.posts_excerpt(posts)
        is_control = (text.codes >= self.FIRST_CONTROL) & (text.codes <= self.OVERRIDE)
        levels = self._levels(text, is_control)

        reversed_latin = find(
            (levels % 2 == 1) & ~text.has(chars.RIGHT_TO_LEFT | chars.SPACE | chars.INVISIBLE)
        )
        reversed_honestly = find((levels > 0) & text.has(chars.RIGHT_TO_LEFT))
        is_attacked = text.count_by_post(reversed_latin) > text.count_by_post(reversed_honestly)
        in_attacked_post = torch.cat(
            [is_attacked.new_zeros([1]), at(is_attacked, owners(text.lengths() + 1))]
        )
        levels *= in_attacked_post

        order = self._display_order(levels)
        moved = find(levels > 0)
        batch.substitute(at(text.origins, moved), at(text.codes, at(order, moved)), self.bit)
        starts, ends = consecutive(at(text.origins, find(at(is_control, order) & in_attacked_post)))
        batch.delete(starts, ends, self.bit)

    def _levels(self, text: Batch, is_control: Tensor) -> Tensor:
        """Each position's level, as in Unicode's bidirectional algorithm. Odd ones are reversed."""
        events = find(is_control | text.has(chars.LINE_BREAK))
        codes: list[int] = at(text.codes, events).long().tolist()
        # The stack starts empty: torch's optimizer would share a `[0]` with every other, and then change it.
        outer_levels: list[int] = []
        levels: list[int] = []
        level = 0
        for code in codes:
            if code == self.POP:
                level = outer_levels.pop() if len(outer_levels) > 0 else 0
            elif code >= self.FIRST_CONTROL and code <= self.OVERRIDE:
                outer_levels.append(level)
                # An embedding, even a right-to-left one, leaves Latin letters in their order.
                deeper = level + 1 + level % 2 if code == self.OVERRIDE else level + level % 2
                level = deeper if level < self.DEEPEST_LEVEL else level
            else:
                outer_levels.clear()
                level = 0
            levels.append(level)
        latest_events = totals_before(sum_by(events, torch.ones_like(events), text.size()))[1:] - 1
        return at(torch.tensor(levels), latest_events)

    def _display_order(self, levels: Tensor) -> Tensor:
        order = torch.arange(levels.size(0))
        for level in range(int(levels.max()), 0, -1):
            starts, ends = runs(levels >= level)
            positions = expand(starts, ends - starts)
            mirrored = at(starts + ends - 1, owners(ends - starts)) - positions
            order.scatter_(0, positions, at(order, mirrored))
        return order
