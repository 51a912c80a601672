"""Reads rendered text as a person would, and makes the items that the tests of rendering share."""

import base64
import struct
import zlib
from collections import Counter
from html.parser import HTMLParser
from random import Random

from labelling.rendering import render

TAGS = {"b", "blockquote", "br", "code", "details", "div", "em", "hr", "li", "ol", "p", "pre", "span", "strong"}
TAGS |= {"summary", "table", "tbody", "td", "th", "thead", "tr", "ul", "bdi", "dl", "dt", "dd", "img", "i"}
TAGS |= {"math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "msub", "msup", "msubsup"}
TAGS |= {"munder", "mover", "munderover", "mstyle", "mtable", "mtr", "mtd"}
ATTRIBUTES = {"class", "dir", "tabindex", "value", "title", "alt", "src", "display", "mathvariant", "columnalign"}
ATTRIBUTES |= {"form", "linethickness", "notation", "stretchy", "fence", "accent", "displaystyle", "movablelimits"}
ATTRIBUTES |= {"width", "minsize", "maxsize"}


class Reader(HTMLParser):
    """Collects what a person sees, and fails on a tag or attribute that could load or run anything."""

    def __init__(self, html):
        super().__init__()
        self.text, self.open, self.tags = "", [], Counter()
        self.feed(html)
        self.close()
        assert not self.open

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        assert tag in TAGS
        assert attrs.keys() <= ATTRIBUTES
        assert attrs.get("src", "data:image/").startswith("data:image/")
        self.tags[tag] += 1
        self.text += "\n" if tag == "br" else attrs.get("value", "")
        if tag not in ("br", "hr", "img"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data


def seen(text):
    return Reader(render(text)).text


def png(side):
    """A square of noise, in base64."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + Random(row).randbytes(3 * side) for row in range(side))
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))).decode()
