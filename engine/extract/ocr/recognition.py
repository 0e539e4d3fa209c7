"""Reads the text in a picture with RapidOCR. Its package holds one model for English, Chinese and more."""

from dataclasses import dataclass
from typing import Any

from PIL import Image

from engine.extract.files.pdf_text import join_broken_words, paragraphs
from engine.extract.strings import squeeze


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    left: float
    top: float  # measured from the top of the picture
    right: float
    bottom: float


class Recogniser:
    def __init__(self) -> None:
        from rapidocr import RapidOCR  # an optional dependency

        # More threads would take more CPU time in all. To use more cores, run more processes.
        self._engine: Any = RapidOCR(
            params={"Global.log_level": "critical", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
        )

    def read(self, image: Image.Image) -> str:
        """The picture's text, one paragraph a line."""
        found = self._engine(image)
        if not found.txts:
            return ""
        lines = [
            Line(text, *corners.min(axis=0), *corners.max(axis=0))
            for text, corners in zip(found.txts, found.boxes, strict=True)
        ]
        # join_broken_words takes U+FFFE for a hyphen at the end of a line.
        blocks = ["\n".join(line.text for line in block).replace("-\n", "\ufffe") for block in group_into_blocks(lines)]
        return "\n".join(squeeze(text) for block in join_broken_words(blocks) for text in paragraphs(block))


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
