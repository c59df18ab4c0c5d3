"""A report as one HTML file that needs nothing else. Every function takes plain text."""

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import NewType

from sayso.errors import needs_extra
from sayso.files import whole_text_file

with needs_extra("research"):
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.text import Text

Html = NewType("Html", str)

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; background: white;
       max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d5dae1 }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums;
        display: block; overflow-x: auto }
th, td { padding: .3rem .8rem; border-bottom: 1px solid #d5dae1; text-align: right }
th:first-child, td:first-child { text-align: left }
figure { margin: 1.5rem 0 }
figcaption { color: #566070; font-size: .9rem }
img { max-width: 100% }
"""


def heading(text: str) -> Html:
    return _element("h2", text)


def paragraph(text: str) -> Html:
    return _element("p", text)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Html:
    def line(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(_element(tag, cell) for cell in cells)}</tr>\n"

    body = "".join(line("td", row) for row in rows)
    return Html(f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>")


def figure(plot: Figure, caption: str) -> Html:
    """The plot as an embedded SVG. Dollar signs in its text are text, not mathematics."""
    for text in plot.findobj(Text):
        text.set_parse_math(False)
    svg = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "sayso"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text
        plot.savefig(svg, format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    image = f'<img src="{source}" alt="{escape(caption)}">'
    return Html(f"<figure>{image}{_element('figcaption', caption)}</figure>")


def write_page(path: Path, title: str, blocks: Iterable[Html]) -> None:
    lines = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        f"{_element('title', title)}<style>{STYLE}</style></head><body>",
        _element("h1", title),
        *blocks,
        "</body></html>\n",
    ]
    with whole_text_file(path) as file:
        file.write("\n".join(lines))


def _element(tag: str, text: object) -> Html:
    return Html(f"<{tag}>{escape(str(text))}</{tag}>")
