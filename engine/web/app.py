"""Builds the FastAPI application from its routers and middleware."""

from typing import Any

from fastapi import FastAPI

from engine import __version__
from engine.web import (
    account_page,
    api,
    assets,
    branding,
    discovery_and_monitoring,
    facet_panel,
    hit_pictures,
    mcp_route,
    preferences_page,
    reading_api,
    search_page,
    sign_in_pages,
    snapshot_page,
    write_api,
)
from engine.web.base_path import BasePathMiddleware
from engine.web.console import routes as console
from engine.web.error_pages import handle_failures
from engine.web.request_guard import RequestGuard
from engine.web.services import Services

MAX_FORM_BYTES = 64 * 2**10


class _Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """The OpenAPI document, with the optional bearer token added.

        It is declared here, since a FastAPI dependency for it would slow every search.
        """
        document = super().openapi()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{}, {"token": []}]
        return document


def create_app(services: Services, *, loopback: bool = True) -> RequestGuard:
    app = _Application(
        title="Orbweave",
        version=__version__,
        # FastAPI's own reference pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_FORM_BYTES,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services = services
    for part in (
        api,
        reading_api,
        write_api,
        mcp_route,
        search_page,
        facet_panel,
        hit_pictures,
        snapshot_page,
        assets,
        branding,
        sign_in_pages,
        account_page,
        preferences_page,
        discovery_and_monitoring,
        console,
    ):
        app.include_router(part.router)
    handle_failures(app)
    settings = services.store.settings
    return RequestGuard(BasePathMiddleware(app, settings.base_path), settings, loopback)
