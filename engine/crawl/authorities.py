"""The certificate authorities that Orbweave trusts when it fetches from a site."""

import ssl
from pathlib import Path

import certifi


def trusted_authorities(ca_file: Path | None) -> bytes:
    """The system's authorities and those of ORBWEAVE_CA_FILE, as PEM."""
    files = [Path(ssl.get_default_verify_paths().cafile or certifi.where()), *filter(None, [ca_file])]
    return b"\n".join(file.read_bytes() for file in files)
