"""A private CA, and server contexts that it vouches for."""

import ssl
import subprocess

_AUTHORITY = ["keyUsage=critical,keyCertSign"]


def private_ca(folder, host="site.test"):
    """Returns the CA's file, and a TLS context for a server at 127.0.0.1 with this name."""
    _issue(folder, "ca", None, _AUTHORITY)
    return folder / "ca.pem", _server(folder, "ca", host)


def without_intermediate(folder, issuer_url, signer="ca"):
    """Returns an intermediate certificate as DER, and a context that doesn't send it but names `issuer_url`.

    The CA in the folder signs the intermediate. With `signer=None` it signs itself.
    """
    _issue(folder, "intermediate", signer, _AUTHORITY)
    context = _server(folder, "intermediate", "site.test", f"authorityInfoAccess=caIssuers;URI:{issuer_url}")
    return ssl.PEM_cert_to_DER_cert((folder / "intermediate.pem").read_text()), context


def _server(folder, signer, host, *extensions):
    names = f"subjectAltName=IP:127.0.0.1,DNS:{host}"
    _issue(folder, "server", signer, [names, "basicConstraints=CA:FALSE", *extensions])
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return context


def _issue(folder, name, signer, extensions):
    files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem", "-subj", f"/CN={name}"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
    signed = ["-CA", folder / f"{signer}.pem", "-CAkey", folder / f"{signer}.key"] if signer else []
    added = [part for extension in extensions for part in ("-addext", extension)]
    subprocess.run(["openssl", "req", "-x509", *key, *files, *signed, *added], check=True, capture_output=True)
