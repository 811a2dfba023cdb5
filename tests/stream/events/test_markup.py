import json
import random
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from normalizer import Edit, Normalizer, Result
from stream.events import EventSettings, Transformer
from tests.support.events import replay, transform
from tests.support.platforms import PLATFORMS

ZERO = "\N{ZERO WIDTH SPACE}"


@pytest.fixture(scope="module")
def normalizer():
    return Normalizer.load()


def read(kind, source, model):
    event = transform({"text": source}, model, include_edits=True, **{f"{kind}_fields": "text"})
    assert replay(source, event["normalization"]["edits"]) == event["normalized_text"]
    assert event["normalization"]["changed"] == (event["normalized_text"] != source)
    return event["normalized_text"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>what an 1d10t</p>", "<p>what an idiot</p>"),
        ("<p>what an id<b></b>iot!</p>", "<p>what an idiot<b></b>!</p>"),
        ("what an 1d<i><u></u></i>1<!-- x -->0t", "what an idiot<i><u></u></i><!-- x -->"),
        ("what an &#105;d&#x69;ot &amp; more", "what an idiot &amp; more"),
        ("what an &#49;d10t", "what an idiot"),
        ("what an id&ZeroWidthSpace;iot", "what an idiot"),
        ("what an 1d<b>10t</b>", "what an id<b>iot</b>"),
        ('<a href="/1d10t" title="a>1d10t">you 1d10t</a>', '<a href="/1d10t" title="a>1d10t">you idiot</a>'),
        ("<code>1d10t</code>\r\n<br>😀 you 1d10t", "<code>1d10t</code>\r\n<br>😀 you idiot"),
        ("<![x]>you 1d10t <b and", "<![x]>you idiot <b and"),
        (f"see <{ZERO}script>you 1d10t", "see &lt;script>you idiot"),
        (f"see &l{ZERO}t;", "see &amp;lt;"),
    ],
)
def test_html_is_repaired_where_a_reader_sees_it(source, expected, normalizer):
    assert read("html", source, normalizer) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("# é you **1d10t**", "# é you **idiot**"),
        ("[you 1d10t](https://example.com/1d10t '1d10t')", "[you idiot](https://example.com/1d10t '1d10t')"),
        ("```\n1d10t\n```\n- you 1d10t `1d10t`", "```\n1d10t\n```\n- you idiot `1d10t`"),
        ("you ||1d10t|| <@&1337> <a:l0s3r:5>", "you ||idiot|| <@&1337> <a:l0s3r:5>"),
        ("f**k this s**t", "fuck this shit"),
        (r"I will k\*\*\* you", "I will kill you"),
        ("what an 1d**10t**", "what an id**iot**"),
        ("<div>\nyou 1d10t\n</div>", "<div>\nyou idiot\n</div>"),
        (f"hi @every{ZERO}one", r"hi \@everyone"),
        (f"hi <@12{ZERO}34>", r"hi \<\@1234\>"),
    ],
)
def test_markdown_is_repaired_where_a_reader_sees_it(source, expected, normalizer):
    assert read("markdown", source, normalizer) == expected


@pytest.mark.parametrize("kind", ["html", "markdown"])
@pytest.mark.parametrize(
    "source",
    [
        "",
        "<P CLASS=x>caf&eacute; &amp; don&#39;t &nbsp;<b>W</b>ord, AT&T, 1 < 2</P>",
        "<ul><li>a</li><li>b</li><li>c</li><li>d</li><li>e</li></ul>",
        "**bold**, _really_ \\_ ~~not~~\n\n1. one\n2. two\n\n[x]: https://example.com/h4t3",
        "&#" + "1" * 5000 + ";",
    ],
    ids=range(5),
)
def test_honest_markup_comes_back_byte_for_byte(kind, source, normalizer):
    assert read(kind, source, normalizer) == source


def test_formatting_inside_an_honest_word_stays(normalizer):
    assert read("markdown", "un**believ**able", normalizer) == "un**believ**able"


def test_a_parser_that_fails_costs_one_text_its_repair(monkeypatch):
    class Panic(BaseException):
        pass

    def panic(*_, **__):
        raise Panic

    monkeypatch.setattr("pyromark.events_with_range", panic)
    event = transform({"text": "h1", "body": "h1"}, markdown_fields="body")
    assert (event["normalized_text"], event["normalized_body"]) == ("hi", "h1")
    assert event["normalization"]["skipped"] == "error"


@pytest.mark.parametrize("name", PLATFORMS)
def test_the_platforms_events(name, normalizer, monkeypatch):
    variables, event, expected = PLATFORMS[name]
    for variable, value in variables.items():
        monkeypatch.setenv(variable, value)
    output = json.loads(EventSettings().transformer(normalizer)([json.dumps(event).encode()]).outputs[0])
    assert "skipped" not in output.pop("normalization")
    assert output == expected


class SignWriter:
    """Deletes each `0`, and reads other digits as the signs that markup is made of."""

    model_id = "0123abcd"

    def changes(self, texts):
        readings = dict(zip("0123456789", ["", "i", "<", ">", "&", "*", "`", "[", "](u)", '"'], strict=True))
        results = {}
        for index, text in enumerate(texts):
            edits = tuple(
                Edit(at, at + 1, readings[c], ("fonts",)) for at, c in enumerate(text) if c in readings
            )
            if edits:
                results[index] = Result("unused", ("fonts",), False, lambda edits=edits: edits)
        return results


class Tags(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.found = []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, attrs))

    def handle_endtag(self, tag):
        self.found.append(tag)


SPLINTERS = [
    *"0001123456789ab é\n",
    *(
        "<",
        ">",
        "&",
        "lt;",
        "&amp;",
        "<b>",
        "</b>",
        "<p>",
        "<a href='1'>",
        "</a>",
        "<!--",
        "-->",
        "</",
        "<i></i>",
    ),
    *("*", "**", "_", "`", "\\", "[", "](", ")", "# ", "> ", "- ", "!"),
]


@pytest.mark.parametrize("kind", ["html", "markdown"])
def test_nothing_that_is_written_becomes_markup(kind):
    """Markdown is judged by another parser than the one that the repair uses."""
    rng = random.Random(kind)
    sources = ["".join(rng.choices(SPLINTERS, k=rng.randint(1, 9))) for _ in range(4000)]
    transformer = Transformer(SignWriter(), include_edits=True, **{f"{kind}_fields": "text"})
    batch = transformer([json.dumps({"text": source}).encode() for source in sources])
    markdown = MarkdownIt()
    # A paragraph may go, together with its only character.
    markdown.add_render_rule("paragraph_open", lambda *_: "")
    markdown.add_render_rule("paragraph_close", lambda *_: "")
    render = markdown.render if kind == "markdown" else str
    for source, output in zip(sources, batch.outputs, strict=True):
        event = json.loads(output)
        assert replay(source, event["normalization"]["edits"]) == event["normalized_text"]
        assert Tags(render(event["normalized_text"])).found == Tags(render(source)).found, event
    assert len(batch.changed) > 2000
    assert len(batch.skipped) < len(batch.changed) / 10


def test_an_edit_that_cannot_be_made_does_not_shield_the_rest():
    event = transform({"text": "h1 **0** 1t"}, SignWriter(), markdown_fields="text")
    assert (event["normalized_text"], event["normalization"]["skipped"]) == ("hi **0** it", "error")


@pytest.mark.parametrize("kind", ["html", "markdown"])
@pytest.mark.parametrize("padding", ["<a ", "<b>", "<!--", "[", "> ", "*a ", "<a><code>"])
def test_deep_or_unfinished_markup_is_no_way_around_the_model(kind, padding):
    event = transform({"text": "h1 " + padding * 10_000}, **{f"{kind}_fields": "text"})
    assert event["normalized_text"] == "hi " + padding * 10_000
