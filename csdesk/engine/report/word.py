"""A memo's HTML as a Word document, so that one template serves every format."""

import io
from base64 import b64decode
from collections.abc import Callable
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor
from lxml import html as lxml_html
from lxml.etree import iselement

_PAGE = (Mm(210), Mm(297))
_MARGINS = (Mm(18), Mm(14))
_POINTS_IN_A_PIXEL = 0.73  # so that the widest picture fits between the margins
_COLOURS = {"muted": "5D6673", "caution": "9A5400", "heading": "14508F", "bad": "C62F2F"}
_SIZES = {"figure": 14, "lead": 10.5, "small": 7.5}  # points, by class
_ALIGNMENTS = {"right": WD_ALIGN_PARAGRAPH.RIGHT, "center": WD_ALIGN_PARAGRAPH.CENTER}
_BLOCKS = "h1", "h2", "p", "ul", "table", "div"

Rasterise = Callable[[bytes], bytes]  # from SVG to PNG
Element = Any  # of lxml
Container = Any  # the document, or a cell of a table


def as_docx(html: str, rasterise: Rasterise) -> bytes:
    """Convert a memo's HTML to the content of a .docx file.

    Only the few tags and classes that the templates use are understood.
    """
    page = lxml_html.fromstring(html)
    document = docx.Document()
    document.core_properties.title = (page.findtext(".//title") or "")[:255]
    document.core_properties.author = document.core_properties.comments = ""
    _set_styles(document)
    _Writer(rasterise).write_blocks(page.body, document, _PAGE[0] - 2 * _MARGINS[0])
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def _set_styles(document: Any) -> None:
    section = document.sections[0]
    section.page_width, section.page_height = _PAGE
    section.left_margin = section.right_margin = _MARGINS[0]
    section.top_margin = section.bottom_margin = _MARGINS[1]
    for name, size, before in (("Normal", 8.5, 0), ("Heading 1", 16, 0), ("Heading 2", 11, 6)):
        style = document.styles[name]
        style.font.name = "Arial"
        style.font.size = Pt(size)
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(2)
        style.paragraph_format.line_spacing = 1
        if name != "Normal":
            style.font.color.rgb = RGBColor.from_string(_COLOURS["heading"])


class _Writer:
    """Adds HTML elements to a Word document."""

    def __init__(self, rasterise: Rasterise) -> None:
        self._rasterise = rasterise

    def write_blocks(self, parent: Element, container: Container, width: int) -> None:
        """Add the children of `parent` to a container that is `width` wide, in Word's units."""
        for element in parent:
            if element.tag == "table":
                self._write_table(element, container, width)
            elif element.tag == "div":
                self.write_blocks(element, container, width)
            elif element.tag == "ul":
                for item in element:
                    self._write_text(item, container.add_paragraph(style="List Bullet"))
            else:
                style = {"h1": "Heading 1", "h2": "Heading 2"}.get(element.tag)
                paragraph = container.add_paragraph(style=style)
                paragraph.paragraph_format.page_break_before = "new-page" in element.classes
                self._write_text(element, paragraph)

    def _write_table(self, element: Element, container: Container, width: int) -> None:
        rows = element.xpath("./tr | ./thead/tr")
        widths = _column_widths(rows, width)
        table = container.add_table(len(rows), len(widths))
        table.autofit = False
        for column, column_width in zip(table.columns, widths, strict=True):
            column.width = column_width
        for source_row, row in zip(rows, table.rows, strict=True):
            for source, cell, cell_width in zip(source_row, row.cells, widths, strict=True):
                cell.width = cell_width
                if "layout" not in element.classes:
                    _decorate(cell, is_shaded=source.tag == "th" or "tile" in source.classes)
                if any(child.tag in _BLOCKS for child in source):
                    placeholder = cell.paragraphs[0]._p
                    self.write_blocks(source, cell, cell_width - Mm(4))
                    placeholder.getparent().remove(placeholder)
                else:
                    self._write_text(source, cell.paragraphs[0])

    def _write_text(self, element: Element, paragraph: Any) -> None:
        """Add an element's text, line breaks and pictures to a paragraph."""
        paragraph.alignment = _ALIGNMENTS.get(element.get("align"))
        is_at_the_start = True
        for piece in element.xpath(".//text() | .//img | .//br"):
            if not iselement(piece):
                # The two marks keep a space at either end, while runs of spaces are closed up.
                words = " ".join(f"^{piece}$".split())[1:-1]
                words = words.lstrip() if is_at_the_start else words
                holder = piece.getparent().getparent() if piece.is_tail else piece.getparent()
                _style_run(paragraph.add_run(words), [holder, *holder.iterancestors()])
                is_at_the_start = is_at_the_start and not words
            elif piece.tag == "br":
                paragraph.add_run().add_break()
                is_at_the_start = True
            else:
                picture = self._rasterise(b64decode(piece.get("src").partition(",")[2]))
                width = Pt(_POINTS_IN_A_PIXEL * int(piece.get("width")))
                shape = paragraph.add_run().add_picture(io.BytesIO(picture), width)
                shape._inline.docPr.set("descr", piece.get("alt"))


def _style_run(run: Any, holders: list[Element]) -> None:
    """Format some text by the elements that hold it, the innermost first."""
    classes = [name for holder in holders for name in holder.classes]
    if any(holder.tag in ("b", "th") for holder in holders):
        run.bold = True
    if colour := next((_COLOURS[name] for name in classes if name in _COLOURS), None):
        run.font.color.rgb = RGBColor.from_string(colour)
    if size := next((_SIZES[name] for name in classes if name in _SIZES), None):
        run.font.size = Pt(size)


def _column_widths(rows: list[Element], width: int) -> list[int]:
    """Share the width as the first row says, or else by the length of each column's texts."""
    stated = [float(cell.get("width", "0").rstrip("%")) for cell in rows[0]]
    texts = [[cell.text_content().strip() for cell in column] for column in zip(*rows, strict=True)]
    # Room for the longest word, and a part of what the longest text needs beyond that.
    words = [max(map(len, " ".join(column).split()), default=0) for column in texts]
    lengths = [
        3 + word + (max(map(len, column)) - word) / 3
        for word, column in zip(words, texts, strict=True)
    ]
    shares = stated if all(stated) else lengths
    return [int(width * share / sum(shares)) for share in shares]


def _decorate(cell: Any, is_shaded: bool) -> None:
    """Draw a line under a cell, and narrow its margins. python-docx has no calls for those."""
    properties = cell._tc.get_or_add_tcPr()
    line = '<w:bottom w:val="single" w:sz="4" w:color="C8CCD2"/>'
    properties.append(parse_xml(f"<w:tcBorders {nsdecls('w')}>{line}</w:tcBorders>"))
    if is_shaded:
        properties.append(parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:fill="EEF1F5"/>'))
    sides = "".join(f'<w:{side} w:w="50" w:type="dxa"/>' for side in ("left", "right"))
    properties.append(parse_xml(f"<w:tcMar {nsdecls('w')}>{sides}</w:tcMar>"))
