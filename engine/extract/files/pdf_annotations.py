"""What a PDF page holds in annotations, apart from its own text: links, form values and typed-on text."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def links(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[tuple[str, raw.FS_RECTF]]:
    """Each link's URL, and the box that it covers."""
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if length := raw.FPDFAction_GetURIPath(pdf, action, None, 0):
            href, box = ctypes.create_string_buffer(length), raw.FS_RECTF()
            raw.FPDFAction_GetURIPath(pdf, action, href, length)
            raw.FPDFLink_GetAnnotRect(link, box)
            yield href.value.decode(errors="replace"), box


def entered_texts(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    """What a reader sees in the page's form fields and text annotations."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        shown = not raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if shown and subtype == raw.FPDF_ANNOT_FREETEXT:
            yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        elif shown and subtype == raw.FPDF_ANNOT_WIDGET and pdf.formenv:
            yield _field_value(pdf.formenv, annotation)
        raw.FPDFPage_CloseAnnot(annotation)


def _field_value(form: pdfium.PdfFormEnv, widget: raw.FPDF_ANNOTATION) -> str:
    """A form field's text. Buttons, check boxes and passwords give none."""
    field_type = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if field_type in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]:
            return ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen)
    elif field_type != raw.FPDF_FORMFIELD_TEXTFIELD:
        return ""
    if raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Call one of PDFium's string getters, which first give the size of the buffer that they need."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
