"""Made-up honest text of the kinds that the corpora lack, so that the judge has met them."""

import re
import string
import unicodedata
from collections.abc import Collection, Sequence
from itertools import islice, product
from random import Random

from anyascii import anyascii

from normalizer.build.tables.known_words import LANGUAGES
from normalizer.build.tables.vocabulary import word_costs
from normalizer.training.sentences import common_endings, common_words, rare_word

# In a pattern: a a small letter, A a capital, 9 a digit, h a hexadecimal digit, x a variable, g a Greek
# letter, o an operator, w a word, W a capitalized one, N a name, F a foreign word, u a unit, e an emoji,
# i a phonetic sign, y an ornament, s a raised or lowered sign, l a digit that may pass for a letter,
# b a character of a key. A backslash keeps the next character as it is.
PATTERNS = r"""
Aa9 Aa9! Aa9+ AA99+ aaa9 AAA9 w9 a99a A9a A9 A99 A999 9A 99A AA9 AA99 AAA9 A9A A9A9AA AA9A9A 9AAA9 AAAA9A9
A9-A9A99 AA-999 9-AA9A a9 9a a99 aa9 9aa a9a w9 w99 W9 W99 w_99 w9999 N99 N_N N_w aN Na9 aaa9 9w 9-w w-9
9\x9 9\xw 9.9a v9.9.9 9a9 #9 #hhh #hhhhhh #W #WW #ww #w9999 hhhhhhh hhhhhhhh-hhhh-hhhh 0\xhhhh hh:hh:hh:hh
9u 99u 99u 99u 999u 9.9u 9u/u $9 $99 $9a £99 €9 9$ A$9 $9/aa 99% 9/9 9-9 9* 99* 9°A 9'9" 9:99aa +9 x=9 xox
xoxox xo9 9xo9x xoxo9 x(x) x(xo9) x[x] x[x]ox (xox) x^9 xs xs xsox x(xs)
 gx 9gx gxog g-w AAA-g A-9g Ag 9gA x_x x_9 xo=x;
xoo x*x*x x*x 9*x x/x d/dx |x| x! x' x<x x,x,x 9(a)(9) A9(A) a) (a) [a] [A] a. A. a/a a/aa A/AA A&A a&a AA&A
a.a. a.a.a. A.A. A.A.A. A.A.A.A. Aa.A. a-w A-w A-A-A w(\s) w(e\s) (w)w w/w w-w w-w-w w&w w+w w.w w,w w...w
w..w w--w w—w w_w w_w_w w.w() w.w_w(w) w(w) w[9] w::w w->w w=w wW wWW WW WWW aW AAW WAA AA\s AA'\s w<W> -a -aa
-a9 --w --w-w $w ${w} %a %aa \\a w\\a &w; *w* **w** _w_ __w__ ~~w~~ `w` ||w|| w* *w [w] {w} <w> w! w?! w!!!
w$ "w" 'w' w' w'a a'w w'aa wew we ew wee N N N N N N N'\s N-N F F F F F F AAA AAAA AAAAA aaa aaaa AaAA AaAa
A9A :a :A ;a a_a A_A a.A ^a^ >a< <9 \xA =A (a_a) \\a/ /F/ [F] F® yw yyw wy ywy w.aay (w w) (w w) AAA9 AA99
AAAA9 w9 www ww '%a' "%a" %a%a %a:%a: (%a) %aa, w='%a' w="w" w="a-w" (W9) W9, *w, __w w_a w_%a WWW(w) W[WW]
w.w( w(w AA::W-WW --w-w-w -aw Aa9! Aa9? Aa9+ AAA9 99\s 9\s $%a aAA aAAA ll\s llu lll lu **A**a
**A**aaa **A**w *A*aa **w**a **w**w b9bbbbb bbbbbbbb bbbbbbbbbbb $aaa $AAAAA 99aa 999a 9aaa :a :a ;a =a
"""
LINES = [
    "x = xo9; xoo;", "\\for (x=9;x<x;xoo)", 'w("%a w %a", x, x);', "x[x]o=x[xo9];", "w/w=9/9=9/x",
    "(xx−xx)/9", "9x o 9xx = 9o9", "9°A w", "A w w", "/iii/", "[iii]", "/iiii/ w [iii]", "w iii",
    "aa.AA.aaaa AA:aa", "w 9 a w", "a w", "N N", "N N N", "A. N",
    '<w w="a-w"><a w="w">w</a></w>', '<a><w w="w">w w</w></a>', "w w '%a' w", "w_w a, w & a,", "w *a, w *w)",
    "W Aa9 w Aa9! w Aa9+", "w x(x) = x*x*x o x",
]  # fmt: skip
UNITS = """
s s s g kg mg ml cm mm km k m s h hr hrs min pm am gb mb fps hp xp oz lb lbs ft in pcs pk ct th nd st rd yo
v w μm μl Ω
"""
FIGURES = {"a": "4", "b": "8", "e": "3", "g": "6", "i": "!", "l": "1", "o": "0", "s": "5", "t": "+", "z": "2"}
CODES = [r"[A-Z][a-z]?\d[!+]", r"[A-Z]{1,2}\d{1,3}", r"\d{2,3}[A-Za-z]"]
SEPARATORS = [" ", " ", " ", ", ", ", ", " | ", "\t", "\n", " - ", "/", " + ", " = "]


def _near(terms: Collection[str]) -> list[list[str]]:
    """Words of other languages that are a term but for their accents; and those that hold one."""
    codes = [
        code
        for code in LANGUAGES.split()[1:]
        if code not in ("el", "ru", "uk", "bg", "mk", "ar", "hi", "fa", "ur")
    ]
    found = sorted({word for code in codes for word, _ in islice(word_costs(code), 40_000)})
    english = {word for word, _ in islice(word_costs("en"), 60_000)}
    holder = re.compile("|".join(re.escape(term) for term in sorted(terms) if 3 < len(term) < 6))
    accented = [word for word in found if not word.isascii() and anyascii(word) in terms]
    return [
        accented,
        [word for word in found if len(word) < 9 and word not in english and holder.search(word)],
    ]


def _extensions() -> list[tuple[str, str]]:
    """The common words that are a shorter one and a letter or two, in those parts."""
    common = dict(islice(word_costs("en"), 8000))
    return [
        (word[:cut], word[cut:])
        for word in common
        for cut in (-2, -1, 1)
        if word.isalpha() and len(longer := max(word[:cut], word[cut:], key=len)) > 2 and longer in common
    ]


def _held(terms: Collection[str]) -> list[str]:
    """Common words whose last letter is held, and that then differ from a term in one letter."""

    def blanked(word: str) -> set[str]:
        return {f"{word[:place]}.{word[place + 1 :]}" for place in range(len(word))}

    common, near = dict(islice(word_costs("en"), 12_000)), set().union(*map(blanked, terms))
    held = (word + word[-1] for word in common if len(word) > 2 and word not in terms)
    return [word for word in held if word not in common and word not in terms and blanked(word) & near]


def _code_like(terms: Sequence[str]) -> list[list[str]]:
    """For each shape of a code or a move, those whose figures happen to look like the letters of a term."""
    forms = {
        case("".join(letters))
        for term in terms
        for letters in product(*({letter, FIGURES.get(letter, letter)} for letter in term))
        for case in (str.lower, str.upper, str.capitalize)
    }
    return [found for shape in CODES if (found := sorted(filter(re.compile(shape).fullmatch, forms)))]


class Oddities:
    def __init__(self, rng: Random, terms: Collection[str]) -> None:
        self.rng = rng
        self._near_terms, self._held = _near(terms), _held(terms)
        self._short_terms = sorted(term for term in terms if len(term) < 6)
        self._codes = _code_like(self._short_terms)
        self._extensions = _extensions()
        self._patterns = PATTERNS.split()
        self._choices = {
            "a": string.ascii_lowercase, "A": string.ascii_uppercase, "9": string.digits,
            "h": "0123456789abcdef", "x": "abcdefhiklmnprstxyz", "g": "αβγδεθλμπρστφωΔΩ",
            "o": "+-*/=<>^+*−×=", "i": "ʃɪpæəɛðθŋʊɔɑʌɹtdkhslmn", "e": "😂👏❤🔥☀✨🙏👍",
            "y": "►★→•·©®™♥♪✓│»§†", "s": "ₙᵢₓₖₐₜ₀₁₂ⁿⁱˣᵗ²³",
            "l": "013455", "b": string.ascii_letters + string.digits,
        }  # fmt: skip

    def _part(self, match: re.Match[str]) -> str:
        rng, key = self.rng, match[0]
        if key in self._choices:
            return rng.choice(self._choices[key])
        if key in "wW":
            word = max(common_words("en", 3, rng), key=len)
            return word.title() if key == "W" else word
        if key == "N":
            code = rng.choice(["en", "en", "en", *LANGUAGES.split()])
            name = rare_word(code, rng)
            return (
                name
                if unicodedata.name(name[0], "").startswith("LATIN") and rng.random() < 0.6
                else anyascii(name)
            ).title()
        if key == "F":
            word = max(common_words(rng.choice(LANGUAGES.split()[1:]), 2, rng), key=len)
            return rng.choice([word, word, word, word.title(), word.upper()])
        return rng.choice(UNITS.split()) if key == "u" else key[-1]

    def token(self, pattern: str | None = None) -> str:
        return re.sub(r"\\.|.", self._part, pattern or self.rng.choice(self._patterns))

    def chant(self) -> list[str]:
        """A name, a noise or an emoticon, several times over."""
        rng = self.rng
        word = self.token(rng.choice(["N", "N", "F", "*F*", ":a", ":A", None]))
        word = rng.choice([word, word.lower(), word.upper()]) + rng.choice(["", "", ".", "!", ","])
        return [word] * rng.randint(2, 5)

    def listing(self) -> str:
        """A post of nothing but codes of a few shapes: seats, parts, moves, scores, a row of a table."""
        rng = self.rng
        shapes = [
            "".join(rng.choices("aA9", [3, 2, 3], k=rng.randint(2, 4))) for _ in range(rng.randint(1, 4))
        ]
        shapes += rng.choices(self._patterns, k=rng.choice([0, 0, 1]))
        codes = [self.token(rng.choice(shapes)) for _ in range(rng.randint(3, 30))]
        if rng.random() < 0.4:
            mark, step = rng.choice(".):"), rng.randint(1, 3)
            codes = [
                f"{place // step + 1}{mark} " * (place % step == 0) + code for place, code in enumerate(codes)
            ]
        return rng.choice(SEPARATORS).join(codes)

    def addressed(self, text: str, name: str) -> str:
        """As people in a chat address or quote one another by their nicknames."""
        ending = self.token(self.rng.choice(["_", "9", "99", "_W", "A"])) if self.rng.random() < 0.25 else ""
        form = self.rng.choice(["{}: ", "{}: ", "{}: ", "{}, ", "<{}> ", "[{}] "])
        return form.format(self.rng.choice([name, name[0].upper() + name[1:]]) + ending) + text

    def inflected(self, code: str, term: str) -> str:
        """No list has every form of a language that inflects or compounds freely."""
        rng, stem, other = self.rng, rare_word(code, self.rng), rare_word(code, self.rng)
        if rng.random() < 0.3 and (endings := common_endings(code)):
            return rng.choice([stem, term]) + rng.choice(endings)
        if rng.random() < 0.4:
            return stem
        return stem[: len(stem) - rng.choice([0, 0, 1, 2])] + other[-rng.randint(1, 5) :]

    def _coincidence(self) -> str:
        """Honest notation that happens to spell a word: `%s hit`, `52°C heat`, `o'er`, `x*y`."""
        rng = self.rng
        word = rng.choice([self.token("w"), self.token("w"), rng.choice(self._short_terms)])
        place = rng.randrange(1, max(2, len(word)))
        if rng.random() < 0.25:
            return rng.choice(rng.choice(self._codes))
        if word[0] == "c" and rng.random() < 0.5:
            return f"({word[1:]} {self.token('w')}"
        if rng.random() < 0.4 and word not in self._short_terms:
            return word[:place] + rng.choice("''’") + word[place + (rng.random() < 0.3) :]
        sign = self.token(rng.choice(["%", '"%', "9°", "\\\\", "99", "9/", "w'", "$", "x="]))
        return f"{sign}{word[0]} {word[1:]}"

    def _expression(self) -> str:
        """Words, variables and numbers between any marks, as in code and templates that no pattern has."""
        rng = self.rng
        parts = [
            self.token(rng.choice(["w", "w", "W", "wW", "AAA", "a", "9"])) for _ in range(rng.randint(0, 3))
        ]
        place = rng.randint(0, len(parts))
        parts[place:place] = rng.choice(self._extensions if rng.random() < 0.85 else self._short_terms)
        joints = ["".join(rng.sample(string.punctuation + " " * 8, rng.randint(2, 3))) for _ in parts]
        return "".join(map(str.__add__, parts, joints))[: -rng.randint(1, 2)].strip()

    def among(self, text: str, tokens: Sequence[str] = ()) -> str:
        """The text with an odd token or a row of them in it."""
        rng, parts = self.rng, text.split(" ")
        kind = rng.random()
        if tokens:
            odd = [
                rng.choice(tokens) + rng.choice(["", "", "", "!", "?", "+"]) for _ in range(rng.randint(1, 3))
            ]
        elif kind < 0.12:
            # Lists of letters: grades, options, variables, results.
            pattern = rng.choice("aAAx")
            odd = [rng.choice(SEPARATORS).join(self.token(pattern) for _ in range(rng.randint(2, 7)))]
        elif kind < 0.24:
            word = rng.choice(rng.choice(self._near_terms))
            odd = [
                rng.choice(
                    [
                        word,
                        f'"{word}"',
                        word.title(),
                        f"{word.title()} {self.token('N')}",
                        f"{self.token('W')} {word.title()}",
                    ]
                )
            ]
        elif kind < 0.32:
            odd = [self._coincidence()]
        elif kind < 0.38:
            odd = [self.token(rng.choice(LINES))]
        elif kind < 0.43:
            odd = self.chant()
        elif kind < 0.52:
            odd = [self._expression() for _ in range(rng.choice([1, 1, 2, 3]))]
        elif kind < 0.57:
            odd = [rng.choice(self._held)]
        else:
            patterns = rng.choices(self._patterns, k=rng.choice([1, 2, 4]))
            odd = [self.token(rng.choice(patterns)) for _ in range(rng.choice([1, 1, 1, 2, 3, 6]))]
        place = rng.randint(0, len(parts))
        for token in odd:
            parts.insert(place, token)
            place = place if rng.random() < 0.6 else rng.randint(0, len(parts))
        return " ".join(parts)

    def retyped(self, text: str) -> str:
        """As other keyboards, habits and broken encodings give it."""
        apart = unicodedata.normalize("NFD", text)
        bare = unicodedata.normalize("NFC", re.sub("[\u0300-\u0305\u0307-\u036f]", "", apart))
        quoted = re.sub("['’]", self.rng.choice(["´", "‘", "`", '"', "\x92", "\\\\'", ";"]), text)
        garbled = (text + self.token(" e")).encode(errors="replace").decode("cp1252", "ignore")
        run_on = re.sub(
            r"[,.]? ",
            lambda gap: (
                self.rng.choice(["..", "...", "....", "!!!", ",", "."]) if self.rng.random() < 0.2 else gap[0]
            ),
            text,
        )
        optional = re.sub(r"(?<=\w{3})s\b", "(s)", text)
        emphasis = self.rng.choice([r"**\1**", r"**\1**", r"*\1*", r"__\1__", r"[\1]", r"(\1)"])
        acrostic = re.sub(
            r"(?<!\S)(\w)(?=\w)",
            emphasis,
            self.rng.choice([text, text.title()]),
            count=self.rng.randint(1, 5),
        )
        return self.rng.choice(
            [
                acrostic,
                optional,
                optional,
                bare,
                bare,
                apart,
                text.upper(),
                text.lower(),
                quoted,
                garbled,
                run_on,
                run_on,
            ]
        )
