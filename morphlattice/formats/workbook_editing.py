"""Writing cells into a workbook by editing its XML.

Saving through openpyxl would discard cached formula values, charts, pictures and extensions. Here only the
data sheet, the styles and the recalculation flag change.
"""

import io
import re
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple
from xml.dom import minidom

from openpyxl.utils import coordinate_to_tuple, get_column_letter

from morphlattice.formats import workbooks

_STYLES_MEMBER = "xl/styles.xml"
_WORKBOOK_MEMBER = "xl/workbook.xml"
_CALCULATION_ELEMENT = re.compile(rb"(<(?:\w+:)?calcPr\b)(?![^>]*fullCalcOnLoad)")


class CellEdit(NamedTuple):
    """Text to write in italics on an RGB `colour`. `row` and `column` count from 1."""

    row: int
    column: int
    text: str
    colour: str


def edit_workbook(content: bytes, edits: list[CellEdit], source: Path) -> tuple[bytes, list[CellEdit]]:
    """Return the edited workbook and the edits that were applied to its first data sheet.

    A formula and a cell that a merged range covers are not edited.
    """
    with (
        closing(workbooks.open_workbook(io.BytesIO(content), source)) as workbook,
        workbooks.translate_workbook_errors(source),
        zipfile.ZipFile(io.BytesIO(content)) as archive,
    ):
        if not edits:
            return content, []
        sheet_member = workbooks.get_member_name(workbooks.find_data_sheets(workbook)[0])
        members = {member.filename: archive.read(member) for member in archive.infolist()}
        merged_ranges = workbooks.find_merged_ranges(members[sheet_member])
        sheet = minidom.parseString(members[sheet_member])
        styles = _Styles(members[_STYLES_MEMBER]) if _STYLES_MEMBER in members else None
        sheet_data = _find_element(sheet, "sheetData")
        rows = {int(row.getAttribute("r")): row for row in _number_rows(sheet_data)}
        applied_edits = []
        for edit in edits:
            workbooks.check_cell_text(edit.text, source, edit.row)
            if edit.row not in rows or any(_is_covered(edit, bounds) for bounds in merged_ranges):
                continue
            if _write_cell(_get_or_insert_cell(rows[edit.row], edit), edit, styles):
                applied_edits.append(edit)
        for dimension in _get_children(sheet_data.parentNode, "dimension"):
            dimension.parentNode.removeChild(dimension)  # It is optional, and may exclude a new cell.
        members[sheet_member] = sheet.toxml("utf-8")
        if styles:
            members[_STYLES_MEMBER] = styles.document.toxml("utf-8")
        if _WORKBOOK_MEMBER in members:  # Formulas may depend on the edited cells.
            members[_WORKBOOK_MEMBER] = _CALCULATION_ELEMENT.sub(
                rb'\1 fullCalcOnLoad="1"', members[_WORKBOOK_MEMBER]
            )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as output:
        for name, data in members.items():
            output.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue(), applied_edits


def _is_covered(edit: CellEdit, bounds: workbooks.CellRange) -> bool:
    first_column, first_row, last_column, last_row = bounds
    is_inside = first_row <= edit.row <= last_row and first_column <= edit.column <= last_column
    return is_inside and (edit.row, edit.column) != (first_row, first_column)


def _find_element(document: Any, name: str) -> Any:
    return document.getElementsByTagNameNS("*", name)[0]


def _get_children(parent: Any, name: str) -> list[Any]:
    return [child for child in parent.childNodes if child.localName == name]


def _append_element(parent: Any, name: str, **attributes: str) -> Any:
    """Append and return a child element in the namespace of `parent`."""
    qualified_name = f"{parent.prefix}:{name}" if parent.prefix else name
    element = parent.appendChild(parent.ownerDocument.createElementNS(parent.namespaceURI, qualified_name))
    for attribute, value in attributes.items():
        element.setAttribute(attribute, value)
    return element


def _number_rows(sheet_data: Any) -> list[Any]:
    """Return the row elements, each with its optional `r` attribute set."""
    rows, row_number = _get_children(sheet_data, "row"), 0
    for row in rows:
        row_number = int(row.getAttribute("r") or row_number + 1)
        row.setAttribute("r", str(row_number))
    return rows


def _get_or_insert_cell(row: Any, edit: CellEdit) -> Any:
    """Return the cell element for `edit`, inserted in column order if the row lacks it."""
    column, next_cell = 0, None
    for cell in _get_children(row, "c"):
        column = coordinate_to_tuple(cell.getAttribute("r"))[1] if cell.hasAttribute("r") else column + 1
        if column == edit.column:
            return cell
        if column > edit.column:
            next_cell = cell
            break
    if row.hasAttribute("spans"):
        row.removeAttribute("spans")
    cell = _append_element(row, "c", r=f"{get_column_letter(edit.column)}{edit.row}")
    return row.insertBefore(cell, next_cell) if next_cell else cell


def _write_cell(cell: Any, edit: CellEdit, styles: _Styles | None) -> bool:
    """Store `edit.text` as an inline string, which is never evaluated. Return False for a formula cell."""
    if _get_children(cell, "f"):
        return False
    for child in list(cell.childNodes):
        cell.removeChild(child)
    cell.setAttribute("t", "inlineStr")
    text_element = _append_element(_append_element(cell, "is"), "t")
    text_element.appendChild(cell.ownerDocument.createTextNode(edit.text))
    if styles:
        is_formula_like = edit.text.startswith(("=", "+", "-", "@"))
        cell.setAttribute(
            "s", styles.derive_format(cell.getAttribute("s") or "0", edit.colour, is_formula_like)
        )
    return True


class _Styles:
    """A workbook's style sheet, to which highlighted copies of cell formats are appended."""

    def __init__(self, xml: bytes) -> None:
        self.document = minidom.parseString(xml)
        self._format_indices: dict[tuple[str, str, bool], str] = {}

    def derive_format(self, base_index: str, colour: str, has_quote_prefix: bool) -> str:
        """Return the index of a copy of format `base_index` with an italic font and a solid fill."""
        key = base_index, colour, has_quote_prefix
        if key not in self._format_indices:
            formats, fonts, fills = (_find_element(self.document, n) for n in ("cellXfs", "fonts", "fills"))
            cell_format = formats.appendChild(_get_children(formats, "xf")[int(base_index)].cloneNode(True))
            base_font = _get_children(fonts, "font")[int(cell_format.getAttribute("fontId") or 0)]
            font = fonts.appendChild(base_font.cloneNode(True))
            for italic in _get_children(font, "i"):
                font.removeChild(italic)
            next_property = next((child for child in font.childNodes if child.localName != "b"), None)
            font.insertBefore(_append_element(font, "i"), next_property)
            pattern = _append_element(_append_element(fills, "fill"), "patternFill", patternType="solid")
            _append_element(pattern, "fgColor", rgb=f"FF{colour}")
            cell_format.setAttribute("fontId", _update_count(fonts, "font"))
            cell_format.setAttribute("fillId", _update_count(fills, "fill"))
            for flag in "applyFont", "applyFill", *["quotePrefix"] * has_quote_prefix:
                cell_format.setAttribute(flag, "1")
            self._format_indices[key] = _update_count(formats, "xf")
        return self._format_indices[key]


def _update_count(parent: Any, child_name: str) -> str:
    """Set the `count` attribute of `parent`, and return the index of its last child."""
    count = len(_get_children(parent, child_name))
    parent.setAttribute("count", str(count))
    return str(count - 1)
