"""What a reader sees of HTML."""

import html
import re

from stream.events.markup.page import Page, html_text
from stream.events.markup.pieces import Piece
from stream.events.markup.view import View
from stream.events.outcomes import Skipped


class HtmlView(View):
    SIGNS = re.compile("[<&]")

    def split(self) -> list[Piece]:
        if "<" not in self.source:
            return list(html_text(self.source, 0, len(self.source)))
        page = Page(self.source)
        page.add_html(0, len(self.source))
        return self.shown_of(page)

    def shown_of(self, page: Page) -> list[Piece]:
        events, is_tree = self.browser.parse(page.html())
        if not is_tree:
            self.skipped = Skipped.TOO_LONG
        return page.read(events)

    def render(self, source: str) -> str:
        return source

    def escape(self, text: str, piece: Piece) -> str:
        return html.escape(text, quote=False)
