"""Mild posts that show what is repaired and what is left alone."""

ZERO_WIDTH_SPACE = "\N{ZERO WIDTH SPACE}"

DISGUISED = (
    "you are an 1d10t",
    "what a s.t.u.p.i.d idea",
    "nobody likes you, 𝓵𝓸𝓼𝓮𝓻",
    "this is p\N{CYRILLIC SMALL LETTER A}th\N{CYRILLIC SMALL LETTER IE}tic",
    f"you are so d{ZERO_WIDTH_SPACE}um{ZERO_WIDTH_SPACE}b",
    "this commute will k*ll me",
    "g e t o u t o f h e r e",
    "yOu ArE a ToTaL cLoWn",
)

HONEST = (
    "Lunch at 12:30? It's $9.50, see https://example.com/m3nu",
    "@sam_99 the RTX 4090 is back in stock lol :)",
    "Привет! Как дела?",
    "Ça va très bien, merci 👍",
)

# A handle is never rewritten, but the term in it is reported.
COVERED = ("follow @ur_1diot for more",)

POSTS = DISGUISED + HONEST + COVERED
