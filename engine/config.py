"""Settings of an installation: orbweave.toml in the home folder, overridden by ORBWEAVE_* variables."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    HttpUrl,
    Secret,
    SecretStr,
    ValidationError,
    field_validator,
)

from engine import __version__
from engine.errors import BadInput, invalid

PREFIX = "ORBWEAVE_"
# Files in the home folder that change how the pages look. The first logo that exists is used.
LOGO_FILES = ("logo.svg", "logo.png", "logo.webp", "logo.jpg")
STYLE_FILE = "style.css"


class Settings(BaseModel):
    """Each field is the variable ORBWEAVE_<NAME>, a Scrapy setting of that name, and a key of orbweave.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    home: Path
    database_url: SecretStr | None = None
    log_format: Literal["text", "json"] = "text"

    # The cluster. Its URL may hold a password, and may list several nodes with commas between them.
    elasticsearch_url: SecretStr | None = None
    elasticsearch_api_key: SecretStr | None = None
    elasticsearch_user: str | None = None
    elasticsearch_password: SecretStr | None = None
    elasticsearch_ca: FilePath | None = None
    index: str = Field("orbweave", pattern=r"^[a-z0-9][a-z0-9_.-]{0,199}$")
    shards: int = Field(1, ge=1)
    replicas: int | None = Field(None, ge=0)

    # Crawling.
    contact: str | None = Field(None, pattern=r"^[ -'*-~]{1,200}$")
    ca_file: FilePath | None = None
    polite_loopback: bool = False
    max_response_bytes: int = Field(32 * 2**20, gt=0)
    min_free_bytes: int = Field(200 * 2**20, ge=0)
    lease_seconds: float = Field(30, ge=1)
    browser: str | None = None

    # Whether scanned PDF pages are read.
    ocr: bool = True

    # Scheduling. The URL may hold a password, and may list several nodes, each with `region=` before it or not.
    scrapyd_url: SecretStr | None = None
    schedule_jobs: int = Field(2, ge=1)
    schedule_seconds: float = Field(5, gt=0, le=3600)
    deep_crawl_days: float = Field(30, gt=0)

    # Serving. Lists have commas between their entries.
    name: str = Field("Orbweave", min_length=1, max_length=100)
    base_path: str = Field("", pattern=r"^(/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*$")
    allowed_hosts: str = ""
    embed_origins: str = ""
    trusted_proxies: str = ""
    proxy_user_header: str | None = None
    proxy_groups_header: str | None = None
    feedback_days: int = Field(90, ge=0, le=3650)

    # Searching. How many first pages of results a process keeps; 0 keeps none.
    cache_size: int = Field(1000, ge=0)

    # Search by meaning. The model is a name on the Hugging Face hub, a folder, a name that the server knows, or "off".
    embedding_model: str | None = None
    embedding_url: Secret[HttpUrl] | None = None
    embedding_key: SecretStr | None = None
    embedding_private: bool = False

    # The chat server that writes answers. The rate is for each visitor, in answers a minute.
    llm_url: Secret[HttpUrl] | None = None
    llm_model: str = "default"
    llm_key: Secret[Annotated[str, Field(pattern=r"^[!-~]+$")]] | None = None
    llm_private: bool = False
    llm_seconds: float = Field(30, gt=0, le=600)
    llm_rate: int = Field(6, ge=0)

    # The [ranking] table of orbweave.toml, which engine.index.ranking_profile checks.
    ranking: dict[str, Any] = {}

    @field_validator("base_path", mode="before")
    @classmethod
    def _with_one_leading_slash(cls, path: Any) -> str:
        return f"/{str(path).strip('/')}".rstrip("/")

    @property
    def user_agent(self) -> str:
        return f"Orbweave/{__version__}" + (f" (+{self.contact})" if self.contact else "")

    def as_variables(self) -> dict[str, str]:
        """Where this installation is, as the environment of another process. It reads the rest for itself."""
        places = {name: getattr(self, name) for name in ("home", "database_url", "elasticsearch_url", "index")}
        return {
            PREFIX + name.upper(): value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            for name, value in places.items()
            if value is not None
        }


def load_settings(overrides: Mapping[str, Any] | None = None) -> Settings:
    """Read the settings. `overrides` holds ORBWEAVE_* names, and wins over the environment."""
    given = {
        name.removeprefix(PREFIX).lower(): value
        for name, value in {**os.environ, **(overrides or {})}.items()
        if name.startswith(PREFIX) and value not in (None, "")
    }
    # Other ORBWEAVE_* variables are not mistakes: a site's secret may live in one.
    given = {name: value for name, value in given.items() if name in Settings.model_fields}
    home = Path(given.get("home") or user_data_path("orbweave")).expanduser().absolute()
    try:
        return Settings(**{**read_toml(home / "orbweave.toml", missing_ok=True), **given, "home": home})
    except ValidationError as error:
        raise invalid(error, "setting", Settings.model_fields, show_value=False) from None


def read_toml(path: Path, *, missing_ok: bool = False) -> dict[str, Any]:
    if missing_ok and not path.exists():
        return {}
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BadInput(f"Can't read {path}: {error}") from None
