"""What `why` says of the parts of a page or file that were not read."""

from engine.config import Settings
from engine.document import Document
from engine.operate.follow_up.ocr_backlog import obstacle


def describe_unread_parts(document: Document, settings: Settings) -> tuple[list[str], str]:
    """Sentences that name those parts, and advice on getting them read, which may be empty."""
    notes, advice = list(document.omissions), ""
    if waiting := len(document.scanned_pages):
        pages = "1 scanned page that waits" if waiting == 1 else f"{waiting:,} scanned pages that wait"
        notes.append(f"It has {pages} for OCR." if document.text else f"It is only pictures: {pages} for OCR.")
        cause = obstacle(settings)
        advice = (
            f"{cause} Then run: orbweave ocr" if cause else "Leave it to `serve` or `schedule`, or run: orbweave ocr"
        )
    elif document.filetype == "pdf" and not document.text and not document.problem:
        notes.append("No text was found in it. Its pages are blank, or only pictures.")
    return notes, advice
