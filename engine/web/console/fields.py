"""The fields, and a form that previews a new one on stored pages before it is added."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from engine.errors import BadInput
from engine.operate.fields import changes
from engine.operate.fields.definition import define
from engine.operate.fields.listing import list_fields
from engine.operate.fields.preview import PagePreview, preview
from engine.store.crawl import sites
from engine.web.csrf import Field
from engine.web.services import services
from engine.web.templating import render, see_other

router = APIRouter(prefix="/fields")


class FieldForm(BaseModel):
    name: str = ""
    type: str = ""
    site: str = ""
    source: str = "css"
    expression: str = ""
    page: str = ""  # the URL to preview it on
    action: str = "preview"


def _page(
    request: Request, form: FieldForm, previews: list[PagePreview] | None = None, error: str | None = None
) -> Response:
    store = services(request).store
    with store.read() as db:
        site_names = [site.name for site in sites.every(db)]
    fields = list_fields(store, services(request).searcher)
    values = {"fields": fields, "site_names": site_names, "form": form, "previews": previews, "error": error}
    return render(request, "console/fields.html", 400 if error else 200, **values)


@router.get("")
def fields_page(request: Request) -> Response:
    return _page(request, FieldForm())


@router.post("")
def add_field(request: Request, form: Annotated[FieldForm, Form()]) -> Response:
    store, expressions = services(request).store, {form.source: form.expression} if form.expression else {}
    try:
        with store.read() as db:
            definition = define(db, form.name, form.type, form.site, expressions)
            previews = preview(db, definition, form.page.strip()) if form.action != "add" else None
    except BadInput as error:
        return _page(request, form, error=str(error))
    if previews is not None:
        return _page(request, form, previews)
    changes.add(store, definition)
    return see_other("/admin/fields", done="added")


@router.post("/remove")
def remove_field(request: Request, name: Field, site: Field = "") -> Response:
    try:
        changes.remove(services(request).store, name, site)
    except BadInput as error:
        return _page(request, FieldForm(), error=str(error))
    return see_other("/admin/fields", done="removed")
