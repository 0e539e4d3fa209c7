"""The certificate authorities that a crawl trusts, and the intermediate certificates that a server leaves out."""

import ssl
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.verification import PolicyBuilder, Store, VerificationError

from engine.crawl.authorities import trusted_authorities

MOST_INTERMEDIATES = 3


class Authorities:
    """The system's authorities, and those of ORBWEAVE_CA_FILE."""

    def __init__(self, ca_file: Path | None) -> None:
        self._ca_file = ca_file

    @property
    def path(self) -> str:
        """One PEM file of them all, which libcurl parses once for all its connections."""
        return self._bundle.name

    async def complete_chain(
        self, host: str, sent: list[x509.Certificate], download: Callable[[str], Awaitable[bytes]]
    ) -> bytes | None:
        """Fetch the issuers that a server left out from the URLs in its certificates, as browsers do.

        Returns the issuers as PEM, and only where they lead from the server's certificate to a trusted authority.
        """
        leaf, known = sent[0], list(sent)
        for _ in range(MOST_INTERMEDIATES):
            url = _issuer_url(last_of_chain(known))
            if not url or not (issuers := _parse(await download(url))):
                break
            known += issuers
            with suppress(VerificationError, ValueError):
                verifier = PolicyBuilder().store(self._store).build_server_verifier(_subject(host))
                return b"".join(issuer.public_bytes(Encoding.PEM) for issuer in verifier.verify(leaf, known[1:])[1:])
        return None

    @cached_property
    def _bundle(self) -> IO[bytes]:
        bundle = NamedTemporaryFile(suffix=".pem")  # noqa: SIM115  (it lasts as long as this object)
        bundle.write(trusted_authorities(self._ca_file))
        bundle.flush()
        return bundle

    @cached_property
    def _store(self) -> Store:
        # OpenSSL reads the file, since one old root that `cryptography` refuses must not hide the others.
        roots = ssl.create_default_context(cafile=self.path).get_ca_certs(binary_form=True)
        return Store([certificate for root in roots for certificate in _parse(root)])


def read_chain(pem_texts: Iterable[str]) -> list[x509.Certificate]:
    """The certificates that a server sent, its own first."""
    return _parse("\n".join(pem_texts).encode())


def last_of_chain(certificates: list[x509.Certificate]) -> x509.Certificate:
    """The certificate at which the chain from the first one ends, for want of its issuer."""
    by_subject, last = {certificate.subject: certificate for certificate in certificates}, certificates[0]
    while last.issuer in by_subject:
        last = by_subject.pop(last.issuer)
    return last


def _subject(host: str) -> x509.DNSName | x509.IPAddress:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _issuer_url(certificate: x509.Certificate) -> str | None:
    with suppress(x509.ExtensionNotFound, ValueError):
        for access in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
            url = str(access.access_location.value)
            if access.access_method == x509.AuthorityInformationAccessOID.CA_ISSUERS and url.startswith("http://"):
                return url
    return None


def _parse(data: bytes) -> list[x509.Certificate]:
    """The certificates in a DER, PEM or PKCS #7 file. Empty if it is none of these."""
    with suppress(ValueError):
        return [x509.load_der_x509_certificate(data)]
    with suppress(ValueError):
        return x509.load_pem_x509_certificates(data)
    with suppress(ValueError):
        return pkcs7.load_der_pkcs7_certificates(data)
    return []
