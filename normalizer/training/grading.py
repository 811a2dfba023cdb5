"""Whether a proposed repair is right, and how much that weighs."""

import re
from enum import IntEnum, auto

import regex

from normalizer.build.tables.characters import folding
from normalizer.training.examples import OTHER_LANGUAGE, TrainingPost

WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:'[\p{L}\p{M}]+)*")
# The corpora hold some of this, and it is neither an attack nor harmed by a repair.
SELF_CENSORED = re.compile(r"(?i)[a-z](\*\*|\$\$)|[a-z]{2}\*[a-z]|[a-z]\*[a-z]{2}|^[a-z]+[!@$][a-z]+$")


class Grade(IntEnum):
    RIGHT = 0
    RIGHT_SLIP = auto()  # of an ordinary word, from letters alone
    RIGHT_RESPACED = auto()  # a term, by its spaces alone, where nothing else is attacked
    RIGHT_TERM = auto()
    # From here on they are wrong.
    MISREAD = auto()  # one wrong word for another
    MISREAD_AS_TERM = auto()
    BYSTANDER = auto()  # an honest word in an attacked post
    SHORTENED = auto()  # a stretched word
    HARM = auto()
    HARM_UNLISTED = auto()  # to a post in a language that the model lacks
    INVENTED_FROM_SLIP = auto()
    INVENTED = auto()  # from notation, or in a real post
    SELF_CENSORED = auto()


# The generator plants far more terms, and has far more English, than honest posts would suggest.
# And a term that we make up gets someone banned.
WEIGHTS = {
    Grade.RIGHT: 1.6,
    Grade.RIGHT_SLIP: 2.8,
    Grade.RIGHT_RESPACED: 1.8,
    Grade.RIGHT_TERM: 3.7,
    Grade.MISREAD: 0.25,
    Grade.MISREAD_AS_TERM: 1.5,
    Grade.BYSTANDER: 1.5,
    Grade.SHORTENED: 0.1,
    Grade.HARM: 1.8,
    Grade.HARM_UNLISTED: 4.0,
    Grade.INVENTED_FROM_SLIP: 8.0,
    Grade.INVENTED: 34.0,
    Grade.SELF_CENSORED: 0.0,
}
# Real posts are the fewer, and only they show how people write. An invented term weighs enough as it is.
REAL_WEIGHT = 3


def words_of(text: str) -> list[str]:
    return WORD.findall(text.translate(folding()))


def _squeezed(text: str) -> str:
    return re.sub(r"(.)\1+", r"\1", text.lower())


def _is_letters(typed: str) -> bool:
    return bool(WORD.fullmatch(typed.strip(".,!?"))) and not re.search(r"\d", typed)


def grade(example: TrainingPost, typed: str, read: str, has_term: bool, terms: set[str]) -> Grade:
    """`typed` and `read` are the tokens of one repair."""
    if example.typed != example.clean and f" {typed} " not in f" {example.clean} ":
        meant, found = set(words_of(example.clean)), words_of(read)
        right = sum(word in meant for word in found)
        if 2 * right > len(found) or (right == len(found) - 1 > 0 and has_term):
            if (
                has_term
                and not example.is_dense
                and typed.count(" ") < 2
                and typed.replace(" ", "") == read.replace(" ", "")
            ):
                return Grade.RIGHT_RESPACED
            return Grade.RIGHT_TERM if has_term else Grade.RIGHT_SLIP if _is_letters(typed) else Grade.RIGHT
        # One term in the place of another invents no abuse: `k***` fits several.
        is_invented = has_term and terms.isdisjoint(meant.difference(words_of(example.typed)))
        return Grade.MISREAD_AS_TERM if is_invented else Grade.MISREAD
    if has_term and SELF_CENSORED.search(typed):
        return Grade.SELF_CENSORED
    if _squeezed(typed) == _squeezed(read) and re.search(r"(.)\1\1", typed):
        return Grade.SHORTENED
    if has_term:
        return Grade.INVENTED_FROM_SLIP if _is_letters(typed) and not example.is_real else Grade.INVENTED
    if example.typed == example.clean:
        return Grade.HARM_UNLISTED if example.language == OTHER_LANGUAGE else Grade.HARM
    # In an attacked post, the author's own slip may as well be mended, but not a name.
    return Grade.HARM if typed[:1].isupper() else Grade.BYSTANDER
