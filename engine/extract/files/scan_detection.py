"""Tells which pages of a PDF need OCR. A page that is wrongly taken for a scan only costs some background work."""

import pypdfium2 as pdfium
from pypdfium2 import raw

# A scan's pictures cover at least this share of the page.
_SMALLEST_SHARE = 0.2
# A stamp or a running head may lie over a scan. More characters than this are the page's own text, or earlier OCR.
_LONGEST_STAMP = 400
# A page with no text and more shapes than this may have had its letters turned into outlines.
_SHAPES_OF_A_BLANK_PAGE = 5


def looks_scanned(page: pdfium.PdfPage, text_page: pdfium.PdfTextPage) -> bool:
    objects = [raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page))]
    boxes = [pdfium.PdfObject(one, page=page).get_bounds() for one in objects if _holds_picture(one)]
    if not text_page.count_chars():
        return bool(boxes) or sum(map(_count_shapes, objects)) > _SHAPES_OF_A_BLANK_PAGE
    # Scanners may cut one picture into strips, so their areas are added up.
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    if not boxes or area < _SMALLEST_SHARE * page.get_width() * page.get_height():
        return False
    largest = max(boxes, key=lambda box: (box[2] - box[0]) * (box[3] - box[1]))
    return len(text_page.get_text_bounded(*largest)) <= _LONGEST_STAMP


def _holds_picture(page_object: raw.FPDF_PAGEOBJECT) -> bool:
    kind = raw.FPDFPageObj_GetType(page_object)
    if kind == raw.FPDF_PAGEOBJ_FORM:
        return any(map(_holds_picture, _members(page_object)))
    return bool(kind == raw.FPDF_PAGEOBJ_IMAGE)


def _count_shapes(page_object: raw.FPDF_PAGEOBJECT) -> int:
    is_group = raw.FPDFPageObj_GetType(page_object) == raw.FPDF_PAGEOBJ_FORM
    return sum(map(_count_shapes, _members(page_object))) if is_group else 1


def _members(group: raw.FPDF_PAGEOBJECT) -> list[raw.FPDF_PAGEOBJECT]:
    """The objects within a form XObject, which is PDF's name for a group."""
    return [raw.FPDFFormObj_GetObject(group, index) for index in range(raw.FPDFFormObj_CountObjects(group))]
