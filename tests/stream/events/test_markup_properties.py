"""Generated posts, judged by other parsers than ours: Lexbor for HTML, and markdown-it for Markdown."""

import json
import random
import re

import cmarkgfm
import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from normalizer import Normalizer
from stream.events import Transformer
from stream.events.markup import VIEWS
from stream.events.markup.page import ASIDE_ELEMENTS, CODE_ELEMENTS, PARTING_ELEMENTS, PROGRAM_ELEMENTS
from stream.events.markup.pieces import EMPTY_ELEMENT
from tests.support.events import SignWriter, replay
from tests.support.markup import SPLINTERS

POSTS = 1500
RENDERERS = {"html": str, "markdown": MarkdownIt("commonmark").enable("strikethrough").render}


def generated(kind, letters):
    rng = random.Random(kind)
    return [
        "".join(rng.choice(rng.choice([SPLINTERS[kind], letters])) for _ in range(rng.randint(1, 14)))
        for _ in range(POSTS)
    ]


def repaired(kind, sources, model):
    transformer = Transformer(model, include_edits=True, **{f"{kind}_fields": "text"})
    batch = transformer([json.dumps({"text": source}).encode() for source in sources])
    assert not batch.model_errors
    assert not batch.skipped
    events = list(map(json.loads, batch.outputs))
    for source, event in zip(sources, events, strict=True):
        assert replay(source, event["normalization"]["edits"]) == event["normalized_text"]
    return [event["normalized_text"] for event in events]


def body(page):
    return LexborHTMLParser(f"<!doctype html><body>{page}\n").body


def markup(node):
    """Elements with their attributes and comments, as a tree."""
    children = [markup(child) for child in node.iter(include_text=True) if not child.is_text_node]
    return (node.tag, node.attributes, children) if node.is_element_node else node.comment_content


def shown(node):
    """The prose, with a blank wherever a word must end."""
    if node.is_text_node:
        return node.text_content
    if node.tag in ASIDE_ELEMENTS | PROGRAM_ELEMENTS:
        return ""
    inside = "".join(map(shown, node.iter(include_text=True)))
    if node.tag in CODE_ELEMENTS:
        inside = " " * bool(inside)
    return f" {inside} " if node.tag in PARTING_ELEMENTS else inside


def is_in_dispute(source):
    """Whether Markdown's parsers differ on the post as it was typed, which is no fault of a repair."""
    ours, theirs = body(VIEWS["markdown"](source).render(source)), body(RENDERERS["markdown"](source))
    return markup(ours) != markup(theirs) or shown(ours).split() != shown(theirs).split()


def changed(kind, sources, model):
    pairs = zip(sources, repaired(kind, sources, model), strict=True)
    return [(source, output) for source, output in pairs if source != output]


@pytest.mark.parametrize("kind", ["html", "markdown"])
def test_input_and_output_have_the_same_elements_and_attributes(kind):
    sources = generated(kind, "0001123456789ab é")
    if kind == "markdown":
        # Stars between letters are masks, which a repair may take away. On tildes there, parsers differ.
        sources = [
            each
            for each in sources
            if not (re.search(r"\w[*~].*[*~]\w|\S~~\S", each, re.S) or is_in_dispute(each))
        ]
    pairs, render = changed(kind, sources, SignWriter()), RENDERERS[kind]
    assert [pair for pair in pairs if markup(body(render(pair[0]))) != markup(body(render(pair[1])))] == []
    assert len(pairs) > POSTS / 2


@pytest.mark.parametrize("kind", ["html", "markdown"])
def test_every_word_that_is_shown_is_read_whole_and_repaired(kind):
    def words(text):
        return re.findall("[жюя]+", re.sub("[*~\0\ufffd]", "", text))

    sources = generated(kind, "жюя ")
    render = RENDERERS[kind]
    for source, output in zip(sources, repaired(kind, sources, SignWriter({"ж": "щ"})), strict=True):
        seen = words(shown(body(render(source))))
        assert words(VIEWS[kind](source).text.replace(EMPTY_ELEMENT, ""))[: len(seen)] == seen, source
        assert "ж" not in shown(body(render(output))), source


def test_a_repair_makes_no_link_table_or_mention_on_github():
    letters = [
        *[
            "ｗｗｗ",
            "www",
            "．",
            ".",
            "ｅｖｉｌ",
            "evil",
            "ｃｏｍ",
            "com",
            "ｈｔｔｐ",
            "http",
            "：／／",
            "://",
            "＠",
            "@",
        ],
        *["\N{ZERO WIDTH SPACE}", " ", " ", "－－", "|", "１．", "＊", "ｗｗｗ．ｅｖｉｌ．ｃｏｍ", "\na|b\n"],
    ]
    sources = generated("markdown", letters)

    def live(source):
        page = body(cmarkgfm.github_flavored_markdown_to_html(source, cmarkgfm.Options.CMARK_OPT_UNSAFE))
        links = {link.attributes.get("href") for link in page.css("a")}
        return {
            *links,
            *re.findall(r"(?<!\S)@\w+", page.text(separator=" ")),
            *[node.tag for node in page.css("table")],
        }

    pairs = changed("markdown", sources, Normalizer.load())
    assert [pair for pair in pairs if not live(pair[1]) <= live(pair[0])] == []
    assert len(pairs) > POSTS / 4
