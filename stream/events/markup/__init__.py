"""Fields that hold markup: the model reads what a reader sees, and its edits are carried back."""

from collections.abc import Callable

from stream.events.fields import Markup
from stream.events.markup.html import HtmlView
from stream.events.markup.markdown import MarkdownView
from stream.events.markup.view import Unread, View

VIEWS: dict[Markup | None, Callable[[str], View]] = {None: View, "html": HtmlView, "markdown": MarkdownView}

__all__ = ["VIEWS", "Unread", "View"]
