"""Calls the model so that one text's failure is no other text's, and maps its answers to the source."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from normalizer import Edit, Match, Result
from stream.events.markup.pieces import Passage
from stream.events.markup.view import View
from stream.events.markup.writing import nothing_written, write
from stream.events.model import Finding, MatchingModel, Model, SignallingModel, Wanted
from stream.events.outcomes import Skipped


class Examiner:
    def __init__(self, model: Model, wanted: Wanted, errors: Counter[str], names: bool = False) -> None:
        """Failures are counted in `errors`. With `names`, the texts are user names."""
        self._model = model
        self._wanted = wanted
        self._errors = errors
        self._names = names

    def examine(self, texts: list[str], views: Mapping[int, View]) -> dict[int, Finding]:
        """Findings by position in `texts`. Those that were made from a source have its view in `views`."""
        findings = self._in_halves(texts, views) if any(texts) else {}
        for index, view in views.items():
            if view.skipped:
                finding = findings.get(index) or Finding(view.source)
                findings[index] = finding._replace(skipped=finding.skipped or view.skipped)
        if self._wanted.matches and views:
            self._search_elsewhere(views, findings)
        return findings

    def _in_halves(self, texts: list[str], views: Mapping[int, View]) -> dict[int, Finding]:
        """A call that fails is halved until the texts at fault stand alone."""
        try:
            return self._findings(texts, views)
        except Exception as error:
            if len(texts) == 1:
                self._errors[type(error).__name__] += 1
                return {0: Finding(views[0].source if views else texts[0], skipped=Skipped.ERROR)}
        middle = len(texts) // 2
        first = self._in_halves(texts[:middle], {at: view for at, view in views.items() if at < middle})
        second = self._in_halves(
            texts[middle:], {at - middle: view for at, view in views.items() if at >= middle}
        )
        return first | {middle + index: finding for index, finding in second.items()}

    def _findings(self, texts: list[str], views: Mapping[int, View]) -> dict[int, Finding]:
        matcher = cast(MatchingModel, self._model)
        results = matcher.changes(texts, names=True) if self._names else self._model.changes(texts)
        findings = {index: self._finding(result) for index, result in results.items() if index not in views}
        written = {}
        for index in views.keys() & results.keys():
            try:
                written[index] = write(views[index], results[index])
                findings[index] = self._finding(written[index].in_source)
            except Exception as error:
                # A parser's failure is known to be this text's, and need not be searched for.
                self._errors[type(error).__name__] += 1
                written[index] = nothing_written(views[index], results[index])
                findings[index] = Finding(views[index].source, skipped=Skipped.ERROR)

        def finding_of(index: int) -> Finding:
            return findings.get(index) or Finding(views[index].source if index in views else texts[index])

        if self._wanted.signals:
            # A repair that was not made leaves no trace.
            made = {**results, **{index: each.as_seen for index, each in written.items() if each.left_out}}
            for index, (score, revealed) in enumerate(
                cast(SignallingModel, self._model).signals(texts, made)
            ):
                if score or revealed:
                    if view := views.get(index):
                        revealed = [
                            (term, kind, *view.span(start, end)) for term, kind, start, end in revealed
                        ]
                    findings[index] = finding_of(index)._replace(score=score, revealed=tuple(revealed))
        if self._wanted.matches:
            for index, matches in enumerate(matcher.matches(texts, results, names=self._names)):
                if matches:
                    if index in written:
                        matches = _without_repairs(matches, written[index].left_out)
                    if index in views:
                        matches = _placed(matches, views[index])
                    findings[index] = finding_of(index)._replace(matches=tuple(matches))
        return findings

    def _finding(self, result: Result) -> Finding:
        # Half a surrogate pair cannot be written. Raising here costs one post its repair, not the batch.
        result.text.encode()
        return Finding(
            result.text,
            result.defenses,
            result.edits if self._wanted.edits else (),
            Skipped.TOO_LONG if result.too_long else None,
            confidences=result.confidences if self._wanted.confidences else (),
        )

    def _search_elsewhere(self, views: Mapping[int, View], findings: dict[int, Finding]) -> None:
        """Adds the matches in code, in links and in whatever else is never rewritten."""
        passages = [(index, passage) for index, view in views.items() for passage in view.elsewhere()]
        searcher = Examiner(self._model, Wanted(matches=True), self._errors, self._names)
        for position, found in sorted(searcher.examine([each.text for _, each in passages], {}).items()):
            index, passage = passages[position]
            finding = findings.get(index) or Finding(views[index].source)
            if found.skipped is Skipped.ERROR:
                findings[index] = finding._replace(skipped=Skipped.ERROR)
            elif found.matches:
                more = _placed(map(_suspected, found.matches), passage)
                findings[index] = finding._replace(matches=_merged(finding.matches, more))


def _placed(matches: Iterable[Match], passage: Passage) -> list[Match]:
    return [
        match._replace(start=start, end=end)
        for match in matches
        for start, end in [passage.span(match.start, match.end)]
    ]


def _suspected(match: Match) -> Match:
    """`repaired` says that the term can be read in the normalized text."""
    return match._replace(how="suspected") if match.how == "repaired" else match


def _without_repairs(matches: Iterable[Match], left_out: Sequence[Edit]) -> list[Match]:
    ends = [edit.end for edit in left_out]
    return [
        _suspected(match) if at < len(ends) and left_out[at].start < match.end else match
        for match in matches
        for at in [bisect_right(ends, match.start)]
    ]


def _merged(known: Sequence[Match], more: Iterable[Match]) -> tuple[Match, ...]:
    """The words around code are searched twice, and count once."""
    edges = {(match.term, edge) for match in known for edge in (match.start, ~match.end)}
    new = [match for match in more if edges.isdisjoint({(match.term, match.start), (match.term, ~match.end)})]
    return tuple(sorted([*known, *new], key=lambda match: (match.start, match.end)))
