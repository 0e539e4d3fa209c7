"""A private CA, and a server context that it vouches for."""

import ssl
import subprocess


def private_ca(folder, host="site.test"):
    """Returns the CA's file, and a TLS context for a server at 127.0.0.1 with this name."""

    def issue(name, *options):
        files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem", "-subj", f"/CN={name}"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        subprocess.run(["openssl", "req", "-x509", *key, *files, *options], check=True, capture_output=True)

    issue("ca", "-addext", "keyUsage=critical,keyCertSign")
    signed = ["-CA", folder / "ca.pem", "-CAkey", folder / "ca.key"]
    names = f"subjectAltName=IP:127.0.0.1,DNS:{host}"
    issue("server", *signed, "-addext", names, "-addext", "basicConstraints=CA:FALSE")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    return folder / "ca.pem", context
