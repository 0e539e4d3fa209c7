"""Mounts the console's pages under /admin, and lets only administrators use them."""

from fastapi import APIRouter, Depends, HTTPException, Request

from engine.web import csrf
from engine.web.console import fields, ranking, report_pages, site_pages, user_pages
from engine.web.error_pages import SignInNeeded
from engine.web.viewer import viewer


def _administrator(request: Request) -> None:
    if viewer(request).name is None:
        raise SignInNeeded
    if not viewer(request).admin:
        raise HTTPException(403, "The console is for administrators.")


router = APIRouter(include_in_schema=False, dependencies=[Depends(csrf.protect), Depends(_administrator)])
for part in (site_pages, ranking, fields, report_pages, user_pages):
    router.include_router(part.router, prefix="/admin")
