"""Makes those of the model's repairs that leave the markup as it is, within a counted amount of work.

The output is parsed again, and is used only if it has the same outline and shows just the repaired letters.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from normalizer import Edit, Result
from stream.events.markup.browser import CHARACTERS_PER_STEP
from stream.events.markup.carrying import Repair, escapes, in_source, repair_of, word_around, words
from stream.events.markup.outline import letters_of, outline_of
from stream.events.markup.pieces import apply
from stream.events.markup.view import View

# Past this many steps, nothing is tried any more but all the repairs at once, and then the safest at once.
BASE_STEPS = 2000
STEPS_PER_CHARACTER = 6
STEPS_PER_EDIT = 4
STEPS_PER_PARSE = 30
# Each takes a kilobyte while it is written.
MOST_EDITS = 50_000


class Written(NamedTuple):
    # The repairs that were made: as the model would have told them, and as edits of the source.
    as_seen: Result
    in_source: Result
    left_out: list[Edit]


class _Fixed(NamedTuple):
    markup: int
    text: str
    live_parts: Counter[str]


def write(view: View, result: Result) -> Written:
    return _Writer(view).write(result)


def nothing_written(view: View, result: Result) -> Written:
    return Written(Result(view.text), Result(view.source), list(result.edits))


class _Writer:
    def __init__(self, view: View) -> None:
        self._view = view
        # A call of the model may be made again for another post's failure. The budget is then the same.
        left = BASE_STEPS + STEPS_PER_CHARACTER * len(view.source) - view.reading_steps
        self._last_step = view.browser.steps + left
        self._made: list[Repair] = []
        # Those of them whose words need their signs escaped.
        self._escaped: list[Repair] = []
        self._edits: list[tuple[Edit, float]] = []
        self._before: tuple[str, _Fixed | None] | None = None

    def write(self, result: Result) -> Written:
        view, edits = self._view, result.edits
        repairs = list(filter(None, map(partial(repair_of, view), edits[:MOST_EDITS], result.confidences)))
        view.browser.steps += 2 * STEPS_PER_EDIT * min(len(edits), MOST_EDITS)
        is_done = not repairs or self._add(repairs) or self._add_what_fits(repairs)
        too_long = result.too_long or not is_done or len(edits) > MOST_EDITS
        made = {repair.edit for repair in self._made}
        return Written(
            _result(view.text, [(repair.edit, repair.confidence) for repair in self._made], too_long),
            _result(view.source, self._edits, too_long),
            [edit for edit in edits if edit not in made],
        )

    def _add_what_fits(self, repairs: list[Repair]) -> bool:
        """One repair that cannot be made must not shield the others. False if the budget ran out."""
        by_risk: list[list[Repair]] = [[], [], []]
        for risk, repair in self._risks(repairs):
            by_risk[risk].append(repair)
        rest = [repair for group in by_risk for repair in group]
        if 0 < len(rest) < len(repairs) and self._has_steps() and self._add(rest):
            return True
        # The last is tried first.
        pending = [group for group in reversed(by_risk) if group]
        if pending and len(pending[-1]) < len(repairs) and self._add(pending[-1]):
            pending.pop()
        while pending and self._has_steps():
            group = pending.pop()
            if not (self._add(group) or self._add(group, with_escapes=True)) and len(group) > 1:
                pending += (group[len(group) // 2 :], group[: len(group) // 2])
        return not pending

    def _has_steps(self) -> bool:
        return self._view.browser.steps < self._last_step

    def _risks(self, repairs: list[Repair]) -> Iterator[tuple[int, Repair]]:
        """From 0, for letters in a word without signs, to 2. What makes a link or a mention is left out."""
        view, text = self._view, self._view.text
        for start, end, group in words(text, repairs):
            view.browser.steps += STEPS_PER_EDIT * len(group)
            edits = [repair.edit for repair in group]
            has_signs = bool(view.SIGNS.search(_word(text, start, end, edits)))
            is_live = has_signs and self._makes_live(start, end, edits)
            for repair in group:
                edit = repair.edit
                beside = text[max(0, edit.start - 1) : edit.start] + text[edit.end : edit.end + 1]
                is_among_letters = (edit.replacement or beside).isalnum()
                if not is_live or (
                    is_among_letters and not self._makes_live(*word_around(text, edit), [edit])
                ):
                    yield has_signs + (not is_among_letters), repair

    def _makes_live(self, start: int, end: int, edits: list[Edit]) -> bool:
        view = self._view
        return not view.live_parts(_word(view.text, start, end, edits), "") <= view.live_parts(
            view.text[start:end], ""
        )

    def _add(self, repairs: list[Repair], with_escapes: bool = False) -> bool:
        view = self._view
        made = sorted(self._made + repairs)
        escaped = sorted(self._escaped + repairs) if with_escapes else self._escaped
        edits = [*in_source(view.source, made), *escapes(view, escaped, made)]
        bare = [edit for edit, _ in edits]
        edits = sorted(
            [*edits, *((edit, 1.0) for edit in view.companions(bare))], key=lambda each: each[0][:2]
        )
        view.browser.steps += STEPS_PER_EDIT * (len(edits) + len(escaped))
        if not self._keeps_markup([edit for edit, _ in edits], made):
            return False
        self._made, self._escaped, self._edits = made, escaped, edits
        return True

    def _keeps_markup(self, edits: list[Edit], made: list[Repair]) -> bool:
        if any(first.end > second.start for first, second in pairwise(edits)):
            return False
        view = self._view
        typed = apply(view.source, view.given_up(edits))
        if self._before is None or self._before[0] != typed:
            self._before = typed, self._fixed(typed)
        before, after = self._before[1], self._fixed(apply(view.source, edits))
        if before is None or after is None:
            return True
        # A letter can only be lost to markup or gained from it, so their order needs no check.
        removed = "".join([repair.removed for repair in made])
        added = "".join([repair.edit.replacement for repair in made])
        return (
            after.markup == before.markup
            and letters_of(after.text + removed) == letters_of(before.text + added)
            and after.live_parts <= before.live_parts
        )

    def _fixed(self, source: str) -> _Fixed | None:
        view = self._view
        if (page := view.render(source)) is None:
            return None
        markup, text = outline_of(page, view.browser)
        view.browser.steps += STEPS_PER_PARSE + len(text) // CHARACTERS_PER_STEP
        return _Fixed(markup, text, view.live_parts(text, source))


def _word(text: str, start: int, end: int, edits: list[Edit]) -> str:
    return apply(
        text[start:end], [Edit(edit.start - start, edit.end - start, edit.replacement, ()) for edit in edits]
    )


def _result(text: str, made: list[tuple[Edit, float]], too_long: bool) -> Result:
    edits, confidences = tuple(edit for edit, _ in made), tuple(confidence for _, confidence in made)
    defenses = tuple({name: None for edit in edits for name in edit.defenses})
    return Result(apply(text, edits), defenses, too_long, lambda: edits, lambda: confidences)
