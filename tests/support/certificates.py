"""A private CA, and a server context that it vouches for."""

import ssl
import subprocess


def private_ca(folder):
    """Returns the CA's file, and a TLS context for a server at 127.0.0.1."""

    def issue(name, *options):
        files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem", "-subj", f"/CN={name}"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        subprocess.run(["openssl", "req", "-x509", *key, *files, *options], check=True, capture_output=True)

    issue("ca", "-addext", "keyUsage=critical,keyCertSign")
    signed = ["-CA", folder / "ca.pem", "-CAkey", folder / "ca.key"]
    issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return folder / "ca.pem", context
