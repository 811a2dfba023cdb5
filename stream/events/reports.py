"""Writes an event's `normalization`, and counts it in its batch."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain, islice, zip_longest

from stream.events.fields import JsonObject
from stream.events.model import Finding, Wanted
from stream.events.outcomes import Batch, Skipped
from stream.events.texts import Site, leaves

# An event with several texts reports the first of these that applies to any of them.
SKIPPED_BY_GRAVITY = (Skipped.TOO_LARGE, Skipped.ERROR, Skipped.TOO_LONG, Skipped.NO_TEXT)
# From this score on, a post is more likely disguised than not.
DISGUISED_SCORE = 0.5
SCORE_DIGITS = 3
# What an event that is too large keeps of its matches: a few kilobytes at most.
MOST_SLIM_MATCHES = 20
LONGEST_SLIM_TERM = 100


class Reporter:
    def __init__(self, model_id: str, wanted: Wanted) -> None:
        self._model_id = model_id
        self._wanted = wanted

    def plain(self) -> JsonObject:
        """The report of an event with nothing to report."""
        report: JsonObject = {"changed": False, "defenses": [], "model": self._model_id}
        if self._wanted.edits:
            report["edits"] = []
        if self._wanted.signals:
            report |= {"score": 0.0, "revealed": []}
        if self._wanted.matches:
            report["matches"] = []
        return report

    def of_sites(self, sites: Iterable[Site], findings: dict[int, Finding], slim: bool) -> JsonObject:
        found = {}
        reasons: list[Skipped | None] = []
        has_text = False
        for field, _, holder_indexes, slots in sites:
            if type(slots) is int and slots not in findings:
                has_text = True
                continue
            for slot, indexes in leaves(slots, holder_indexes):
                if isinstance(slot, int):
                    has_text = True
                    if finding := findings.get(slot):
                        found[field.path_at(indexes)] = finding
                        reasons.append(finding.skipped)
                elif slot:
                    reasons.append(slot)
        if not has_text:
            reasons.append(Skipped.NO_TEXT)
        if slim:
            return slimmed(self.of_findings(found, reasons))
        return self.of_findings(found, reasons) if reasons else self.plain()

    def of_findings(self, found: dict[str, Finding], reasons: Collection[Skipped | None]) -> JsonObject:
        """`found` is by path."""
        report = self.plain()
        defenses = list({name: None for finding in found.values() for name in finding.defenses})
        report["changed"], report["defenses"] = bool(defenses), defenses
        if any(reasons):
            report["skipped"] = next(reason for reason in SKIPPED_BY_GRAVITY if reason in reasons)
        if self._wanted.edits:
            report["edits"] = [
                {"field": path, **edit._asdict(), "defenses": list(edit.defenses)}
                | ({} if confidence is None else {"confidence": round(confidence, SCORE_DIGITS)})
                for path, finding in found.items()
                for edit, confidence in zip_longest(finding.edits, finding.confidences)
            ]
        if self._wanted.signals and found:
            report["score"] = round(max(finding.score for finding in found.values()), SCORE_DIGITS)
            report["revealed"] = [
                {"term": term, "category": category, "field": path, "start": start, "end": end}
                for path, finding in found.items()
                for term, category, start, end in finding.revealed
            ]
        if self._wanted.matches:
            report["matches"] = [
                {
                    "term": term,
                    "category": category,
                    "field": path,
                    "start": start,
                    "end": end,
                    "how": how,
                    "confidence": round(confidence, SCORE_DIGITS),
                }
                for path, finding in found.items()
                for term, category, start, end, how, confidence in finding.matches
            ]
        return report


def slimmed(report: JsonObject) -> JsonObject:
    """The report without the lists that grow with the text."""
    kept = {key: value for key, value in report.items() if key not in ("edits", "revealed")}
    if "matches" in report:
        kept["matches"] = _few_matches(report["matches"])
    return kept | {"skipped": Skipped.TOO_LARGE}


def _few_matches(matches: list[JsonObject]) -> list[JsonObject]:
    """Padding must not hide a match, so every category gets its first term in before any gets a second."""
    firsts: dict[tuple[str, str], dict[str, JsonObject]] = defaultdict(dict)
    for match in matches:
        firsts[match["category"], match["how"]].setdefault(match["term"], match)
    in_turn = chain.from_iterable(zip_longest(*[terms.values() for terms in firsts.values()]))
    return [
        match | {"term": match["term"][:LONGEST_SLIM_TERM]}
        for match in islice(filter(None, in_turn), MOST_SLIM_MATCHES)
    ]


def count(report: JsonObject, index: int, batch: Batch) -> None:
    if report["changed"]:
        batch.changed.append(index)
        for name in report["defenses"]:
            batch.defenses[name] += 1
    if "skipped" in report:
        batch.skipped[index] = report["skipped"]
    if "score" in report:
        batch.disguised += report["score"] >= DISGUISED_SCORE
        for term in report.get("revealed", ()):
            batch.revealed[term["category"]] += 1
    for match in report.get("matches", ()):
        batch.matches[match["category"], match["how"]] += 1
