"""A searcher's preferences, which are kept in cookies."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from engine.web import csrf, forms, language, personalization
from engine.web.services import services
from engine.web.templating import THEME_COOKIE, back_to, render, see_other
from engine.web.viewer import set_cookie, viewer

router = APIRouter(include_in_schema=False, dependencies=[Depends(csrf.protect_across_sessions)])


@router.get("/language")
def save_language(request: Request, hl: Literal["en", "zh"], next: str = "/") -> Response:
    response = back_to(next)
    set_cookie(request, response, language.COOKIE, hl)
    return response


@router.get("/preferences")
def preferences_page(request: Request) -> Response:
    viewer(request)
    days = services(request).store.settings.feedback_days
    return render(
        request,
        "preferences.html",
        opted_in=personalization.opted_in(request),
        favourites=personalization.favourites(request),
        days=days,
    )


@router.post("/preferences")
def save_preferences(
    request: Request,
    fields: forms.Fields,
    hl: Annotated[Literal["en", "zh"], Form()],
    theme: Annotated[Literal["system", "light", "dark"], Form()],
    personal_ranking: Annotated[bool, Form()] = False,
) -> Response:
    response = see_other("/preferences", done="saved")
    # A box that isn't ticked is not sent.
    edited = forms.edited({"personal_ranking": "", **fields}, ("hl", "theme", "personal_ranking"))
    if "hl" in edited:
        set_cookie(request, response, language.COOKIE, hl)
    if "theme" in edited:
        set_cookie(request, response, THEME_COOKIE, None if theme == "system" else theme)
    if "personal_ranking" in edited and personal_ranking != personalization.opted_in(request):
        set_cookie(request, response, personalization.COOKIE, personalization.EMPTY if personal_ranking else None)
    return response


@router.post("/preferences/clear")
def clear_history(request: Request) -> Response:
    response = see_other("/preferences", done="cleared")
    if personalization.opted_in(request):
        set_cookie(request, response, personalization.COOKIE, personalization.EMPTY)
    return response
