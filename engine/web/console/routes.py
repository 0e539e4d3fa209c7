"""Every page of the console, behind one check."""

from fastapi import APIRouter, Depends, HTTPException, Request

from engine.web import csrf
from engine.web.console import fields, insight, ranking, site_pages, user_pages
from engine.web.error_pages import SignInNeeded
from engine.web.viewer import visitor


def _administrator(request: Request) -> None:
    if visitor(request).name is None:
        raise SignInNeeded
    if not visitor(request).admin:
        raise HTTPException(403, "The console is for administrators.")


router = APIRouter(include_in_schema=False, dependencies=[Depends(csrf.protect), Depends(_administrator)])
for part in (site_pages, ranking, fields, insight, user_pages):
    router.include_router(part.router, prefix="/admin")
