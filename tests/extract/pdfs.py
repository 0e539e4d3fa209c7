"""Small PDF files, written by hand."""

import zlib
from io import BytesIO

import pypdfium2 as pdfium


def typeset(*lines, title="", annotations=(), xmp="", picture=None):
    """A PDF of one page. A line is its text, or its size and its text. A grey `picture` fills the page."""
    sized = (line if isinstance(line, tuple) else (10, line) for line in lines)
    text = " ".join(f"/F {size} Tf 0 -{size + 3} Td ({line}) Tj" for size, line in sized)
    background = "q 595 0 0 842 0 0 cm /P Do Q" if picture else ""
    width, height = picture.size if picture else (0, 0)
    references = " ".join(f"{8 + number} 0 R" for number in range(len(annotations)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/Metadata 6 0 R/AcroForm<</Fields[{references}]>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Annots[{references}]"
        "/Resources<</XObject<</P 7 0 R>>/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica"
        "/Encoding/StandardEncoding>>>>>>>>",
        _stream("", f"{background} BT 50 780 Td {text} ET".encode()),
        f"<</Title({title})>>",
        _stream("/Type/Metadata/Subtype/XML", xmp.encode()),
        _stream(
            f"/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceGray/BitsPerComponent 8",
            picture.tobytes() if picture else b"",
        ),
        *(f"<</Type/Annot/Rect[50 50 200 70]{entries}>>" for entries in annotations),
    ]
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R/Info 5 0 R>>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + table + trailer).encode("latin-1")


def bound(*files):
    """One PDF with the pages of several."""
    book = pdfium.PdfDocument.new()
    for file in files:
        book.import_pages(pdfium.PdfDocument(file))
    book.save(output := BytesIO())
    return output.getvalue()


def _stream(entries, content):
    packed = zlib.compress(content).decode("latin-1")
    return f"<<{entries}/Filter/FlateDecode/Length {len(packed)}>>\nstream\n{packed}\nendstream"
