"""MinHash: a few bytes from which the overlap of two texts can be estimated, in any script."""

import numpy as np

BINS = 128
BANDS, ROWS = 12, 5  # texts that overlap by 0.8 share a band 99 times in 100, and those at 0.3 three times

_WIDTH = 16  # bytes in a shingle: about three English words, or five Chinese characters
_PLAIN = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xFF51AFD7ED558CCD], np.uint64)
_BIN_STARTS = np.arange(BINS, dtype=np.uint64) * np.uint64(2**64 // BINS)


def sketch(text: str) -> tuple[bytes, int]:
    """The text's sketch, which is empty if it has no words, and its number of shingles."""
    hashes = _shingles(text)
    if not len(hashes):
        return b"", 0
    hashes.sort()
    # One sort gives the least hash of every bin, and an empty bin borrows from the next.
    least = hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap")
    return (least >> np.uint64(24)).astype("<u2").tobytes(), len(hashes)


def _shingles(text: str) -> np.ndarray:
    """Hash the bytes from each start of a word, or of a Chinese character, with no Python step per word."""
    plain = np.frombuffer(b" " + text.encode().translate(_PLAIN), np.uint8)
    space = plain == 32
    spaced = b" " + plain[1:][~(space[1:] & space[:-1])].tobytes().rstrip()
    letters = np.frombuffer(spaced, np.uint8)
    starts = np.flatnonzero((letters[:-1] == 32) | (letters[1:] >= 0xE3)) + 1
    eights = np.ndarray(len(spaced) + 8, "<u8", spaced + bytes(_WIDTH), strides=(1,))
    hashes = eights[starts] * _MIX[0]
    hashes = ((hashes >> np.uint64(32)) ^ hashes ^ eights[starts + 8]) * _MIX[1]
    return ((hashes >> np.uint64(32)) ^ hashes) * _MIX[2]


def bands(sketched: bytes) -> list[bytes]:
    # Neighbouring bins of a short text hold the same hash, so a band takes bins that are far apart.
    rows = np.frombuffer(sketched, "<u2")[: 2 * BANDS * ROWS : 2].reshape(ROWS, BANDS).T.tobytes()
    return [bytes([band]) + rows[band * 2 * ROWS : (band + 1) * 2 * ROWS] for band in range(BANDS)]


def overlap(one: bytes, other: bytes) -> float:
    """An estimate of the Jaccard similarity of two texts' shingles."""
    if not one or not other:
        return 0.0
    return int(np.count_nonzero(np.frombuffer(one, "<u2") == np.frombuffer(other, "<u2"))) / BINS
