import pytest

from stream.errors import StreamError
from tests.support.atn import invoke

POSTS = "good morning\nh3llo th3re\nyou 1d10t \x1b]0;x\nthat is soooooo goooooood\n"


def test_changes_are_counted_and_a_gained_term_is_shown_first():
    shown = invoke("harm", "--plain", input=POSTS).stdout
    assert shown.splitlines()[-1] == "4 posts: 2 changed (50.00%), 1 gain a term (2500.0 in 10,000)"
    assert shown.index("you idiot") < shown.index("hello there")
    assert "\x1b" not in shown


def test_the_threshold_and_the_number_shown_can_be_set():
    shown = invoke("harm", "--plain", "--min-confidence", 1, "--show", 0, input=POSTS).stdout
    assert shown == "4 posts: 0 changed (0.00%), 0 gain a term (0.0 in 10,000)\n"


def test_no_posts_is_an_error():
    with pytest.raises(StreamError, match="no posts"):
        invoke("harm", input="")
