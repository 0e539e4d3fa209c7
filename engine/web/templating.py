"""Renders templates with the values that every page needs, and builds links and redirects."""

import re
from collections.abc import Mapping
from functools import cache, partial
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FunctionLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from engine.operate.reason_texts import WORDS
from engine.search.request_limits import MAX_QUERY_LENGTH
from engine.web import branding, csrf, language
from engine.web.assets import asset_url
from engine.web.base_path import base_path, route_path
from engine.web.field_formats import FIELD_FILTERS
from engine.web.services import services
from engine.web.template_filters import FILTERS
from engine.web.viewer import ANONYMOUS

THEME_COOKIE = "orbweave_theme"
THEMES = ("light", "dark")
# Browsers read //host and /\host as another site, and skip tabs and line breaks while they do.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@pass_context
def _translated(context: Context, text: str, /, **values: Any) -> Markup:
    translation = escape(language.translate(context["hl"], text))
    return translation.format(**values) if values else translation


@pass_context
def _link(context: Context, path: str, /, **parameters: Any) -> str:
    """How a template writes the URL of one of our routes."""
    return base_path(context["request"]) + _with_query(path, parameters)


@pass_context
def _asset(context: Context, name: str) -> str:
    return _link(context, asset_url(name))


def _with_query(path: str, parameters: Mapping[str, Any]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value not in (None, "")})
    return f"{path}?{query}" if query else path


def _own_query(request: Request, changes: Mapping[str, Any]) -> str:
    repeated = {name: request.query_params.getlist(name) for name in request.query_params}
    kept = {name: value for name, value in {**repeated, **changes}.items() if value is not None}
    return f"?{urlencode(kept, doseq=True)}" if kept else ""


def here(request: Request, **changes: Any) -> str:
    """The page's own address, without the base path, and with some parameters changed. None takes one out."""
    return "/" + quote(route_path(request).lstrip("/")) + _own_query(request, changes)


@pass_context
def _link_with_parameters(context: Context, path: str, /, **changes: Any) -> str:
    """The URL of another route, with this page's parameters, so that it can lead back here."""
    return _link(context, path) + _own_query(context["request"], changes)


@pass_context
def _language_link(context: Context, code: str) -> str:
    """Saves a language and returns to this page. `hl` in a page's URL is never saved, since links are shared."""
    request = context["request"]
    return _link(context, "/language", hl=code, next=here(request, hl=None) if request.method == "GET" else None)


def origin(request: Request) -> str:
    """The absolute URL of the application, with its base path and no final slash."""
    return str(request.base_url).rstrip("/")


@cache
def templates() -> Environment:
    folder = files("engine.web") / "templates"
    environment = Environment(
        loader=FunctionLoader(lambda name: folder.joinpath(*name.split("/")).read_text("utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(FILTERS | FIELD_FILTERS)
    environment.globals.update(_=_translated, asset=_asset, link=_link, languages=language.LANGUAGES)
    environment.globals.update(link_with_parameters=_link_with_parameters, language_link=_language_link)
    environment.globals.update(max_query_length=MAX_QUERY_LENGTH, reasons=WORDS)
    return environment


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    code, theme = language.language(request), request.cookies.get(THEME_COOKIE)
    # An error page must not need the store, so it shows the viewer only if they were already looked up.
    viewer = getattr(request.state, "viewer", ANONYMOUS)
    page = templates().get_template(template)
    html = page.render(
        request=request,
        hl=code,
        language_tag=language.TAGS[code],
        theme=theme if theme in THEMES else "",
        viewer=viewer,
        branding=branding.of(services(request).store.settings),
        form_token=partial(csrf.form_token, request),
        here=lambda **changes: base_path(request) + here(request, **changes),
        route=route_path(request),
        return_to=here(request) if request.method == "GET" else None,
        **values,
    )
    # After signing out, the back button must not show the next person what this one could see.
    response = HTMLResponse(html, status, {"cache-control": "no-store"} if viewer.name else None)
    csrf.remember(request, response)
    return response


def see_other(path: str, **parameters: Any) -> RedirectResponse:
    """A redirect to one of our routes. BasePathMiddleware adds the base path."""
    return RedirectResponse(_with_query(path, parameters), 303)


def back_to(path: str) -> RedirectResponse:
    """A redirect to a path that came with the request, or to the front page if that would lead to another site."""
    return RedirectResponse(path if _OWN_PATH.fullmatch(path) else "/", 303)
