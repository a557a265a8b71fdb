"""Reading an export back, as a browser would."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"


def parsed(svg):
    return ElementTree.fromstring(svg.encode())


def lines_of(svg):
    """The text that is drawn, without what only shows on hover."""
    return [text.text for text in parsed(svg).iter(f"{SVG}text") if text.text]


def text_of(svg):
    return " ".join(lines_of(svg))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.runs = [], []  # (tag, attributes); (the tag and class before, text)
        self._last = ""
        self.feed(re.sub("</?wbr>", "", html.encode().decode()))  # a line may break there, no more

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self._last = f"{tag}.{dict(attributes).get('class', '')}".rstrip(".")

    def handle_endtag(self, tag):
        self._last = ""

    def handle_data(self, data):
        if self._last not in ("style", "title"):
            self.runs.append((self._last, data))

    @property
    def text(self):
        return " ".join("".join(text for _, text in self.runs).split())

    def all(self, selector):
        return [text for last, text in self.runs if last == selector]
