"""Reads the text in a picture with RapidOCR. Its package holds one model for English, Chinese and more."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from PIL import Image

from engine.extract.files.pdf_text import join_broken_words, paragraphs
from engine.extract.strings import squeeze

# RapidOCR enlarges a picture until both sides have this many pixels, which for a narrow strip would take gigabytes.
_SHORTEST_SIDE = 736
# A page that is read with less confidence than this is also tried upside down.
_SURELY_UPRIGHT = 0.9
_LEAST_CONFIDENCE = 0.5  # of a line that is kept
_ENGINE_SETTINGS = {
    "Global.log_level": "critical",
    "Global.text_score": 0.0,
    # Its own guess at which way up each line is often turns long lines the wrong way.
    "Global.use_cls": False,
    # More threads would take more CPU time in all. To use more cores, run more processes.
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
}


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    left: float
    top: float  # measured from the top of the picture
    right: float
    bottom: float
    confidence: float = 1.0


class Recogniser:
    def __init__(self) -> None:
        from rapidocr import RapidOCR  # an optional dependency

        self._engine: Any = RapidOCR(params=_ENGINE_SETTINGS)

    def read(self, image: Image.Image) -> str:
        """The picture's text, one paragraph a line. The picture may be on its side or upside down."""
        canvas = Image.new("L", (max(image.width, _SHORTEST_SIDE), max(image.height, _SHORTEST_SIDE)), "white")
        canvas.paste(image)
        lines = self._find_lines(canvas)
        if lines and _confidence(lines) < _SURELY_UPRIGHT:
            lines = max(lines, self._find_lines(canvas.rotate(180)), key=_confidence)
        lines = _in_rows([line for line in lines if line.confidence >= _LEAST_CONFIDENCE])
        # join_broken_words takes U+FFFE for a hyphen at the end of a line.
        blocks = ["\n".join(line.text for line in block).replace("-\n", "\ufffe") for block in group_into_blocks(lines)]
        return "\n".join(squeeze(text) for block in join_broken_words(blocks) for text in paragraphs(block))

    def _find_lines(self, image: Image.Image) -> list[Line]:
        found = self._engine(image)
        if not getattr(found, "txts", None):
            return []
        return [
            Line(text, corners[:, 0].min(), corners[:, 1].min(), corners[:, 0].max(), corners[:, 1].max(), confidence)
            for text, corners, confidence in zip(found.txts, found.boxes, found.scores, strict=True)
        ]


def _confidence(lines: list[Line]) -> float:
    """The mean over the lines, in which a longer line counts for more."""
    lengths = [max(line.right - line.left, line.bottom - line.top) for line in lines]
    return fmean([line.confidence for line in lines], lengths) if lines else 0


def _in_rows(lines: list[Line]) -> list[Line]:
    """Turn vertical lines into rows, for a page that lies on its side or for vertical Chinese."""
    if sum(line.bottom - line.top for line in lines) <= sum(line.right - line.left for line in lines):
        return lines
    turned = [replace(line, left=line.top, top=-line.right, right=line.bottom, bottom=-line.left) for line in lines]
    return sorted(turned, key=lambda line: line.top)


def group_into_blocks(lines: list[Line]) -> list[list[Line]]:
    """Join each line to the one just above it, so that the lines of neighbouring columns are not mixed."""
    blocks: list[list[Line]] = []
    for line in lines:
        block = next((block for block in reversed(blocks) if _continues(block[-1], line)), None)
        if block:
            block.append(line)
        else:
            blocks.append([line])
    return blocks


def _continues(above: Line, line: Line) -> bool:
    height = min(above.bottom - above.top, line.bottom - line.top)
    return line.left < above.right and above.left < line.right and line.top - above.bottom < height
