"""Draws a PDF page for OCR. This parses a crawled file, so it runs in the extraction pool."""

import pypdfium2 as pdfium
from PIL import Image

LONGEST_SIDE = 2000  # pixels, which is about 170 dots per inch on A4


def draw_page(body: bytes, number: int) -> Image.Image | None:
    """The page in grey, or None if it is damaged. The first page has the number 1."""
    try:
        with pdfium.PdfDocument(body) as pdf:
            page = pdf[number - 1]
            image: Image.Image = page.render(LONGEST_SIDE / max(page.get_size()), grayscale=True).to_pil().copy()
            return image
    except pdfium.PdfiumError:
        return None
