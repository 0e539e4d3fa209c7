"""A site's password or token, which is read from the environment and kept nowhere else."""

import os
from base64 import b64encode

from crawler.login.form_sign_in import SignInFailed
from engine.options import SiteOptions


def secret_of(options: SiteOptions) -> str:
    name = options.auth_secret_env or ""
    # A secret that was read from a file often brings the end of its line along.
    if secret := os.environ.get(name, "").rstrip("\r\n"):
        return secret
    noun = "token" if options.auth == "bearer" else "password"
    raise SignInFailed(f"the variable {name}, which should hold its {noun}, is not set where the crawl runs")


def authorization_of(options: SiteOptions) -> str:
    """The header's value, for `basic` and `bearer`."""
    if options.auth == "basic":
        return "Basic " + b64encode(os.fsencode(f"{options.auth_user}:{secret_of(options)}")).decode()
    token = secret_of(options).strip().removeprefix("Bearer ")
    if not (token.isascii() and token.isprintable()):
        raise SignInFailed(f"the token in {options.auth_secret_env} should be one line of ASCII")
    return f"Bearer {token}"
