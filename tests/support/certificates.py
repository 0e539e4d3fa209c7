"""A private CA, and server contexts that it vouches for."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_OTHER_USES = ("digital_signature", "content_commitment", "key_encipherment", "data_encipherment", "key_agreement")
_AUTHORITY = [
    x509.BasicConstraints(ca=True, path_length=None),
    x509.KeyUsage(
        key_cert_sign=True,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
        **dict.fromkeys(_OTHER_USES, False),
    ),
]


def private_ca(folder, host="site.test", key_usage=True):
    """Returns the CA's file, and a TLS context for a server at 127.0.0.1 with this name."""
    _issue(folder, "ca", None, _AUTHORITY if key_usage else _AUTHORITY[:1])
    return folder / "ca.pem", _server(folder, "ca", host)


def without_intermediate(folder, issuer_url, signer="ca"):
    """Returns an intermediate certificate as DER, and a context that doesn't send it but names `issuer_url`.

    The CA in the folder signs the intermediate. With `signer=None` it signs itself.
    """
    _issue(folder, "intermediate", signer, _AUTHORITY)
    issuer = x509.AccessDescription(x509.OID_CA_ISSUERS, x509.UniformResourceIdentifier(issuer_url))
    context = _server(folder, "intermediate", "site.test", x509.AuthorityInformationAccess([issuer]))
    return ssl.PEM_cert_to_DER_cert((folder / "intermediate.pem").read_text()), context


def _server(folder, signer, host, *extensions):
    names = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1")), x509.DNSName(host)])
    _issue(folder, "server", signer, [names, x509.BasicConstraints(ca=False, path_length=None), *extensions])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return context


def _issue(folder, name, signer, extensions):
    key, pem, now = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM, datetime.now(UTC)
    key_file = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / f"{name}.key").write_bytes(key_file)
    signing_key = serialization.load_pem_private_key((folder / f"{signer or name}.key").read_bytes(), None)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string(f"CN={signer or name}"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=30),
    )
    identifiers = [
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signing_key.public_key()),
    ]
    for extension in (*extensions, *identifiers):
        builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage))
    (folder / f"{name}.pem").write_bytes(builder.sign(signing_key, hashes.SHA256()).public_bytes(pem))
