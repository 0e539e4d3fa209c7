"""The API's reference page, the OpenSearch description, robots.txt, the health check and the metrics."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from engine.operate import health, metrics
from engine.web.services import services
from engine.web.templating import origin, render, templates
from engine.web.viewer import viewer

router = APIRouter(include_in_schema=False)


@router.get("/api")
def reference(request: Request) -> Response:
    viewer(request)
    return render(request, "api.html", paths=request.app.openapi()["paths"], origin=origin(request))


@router.get("/opensearch.xml")
def description(request: Request) -> Response:
    xml = (
        templates()
        .get_template("opensearch.xml")
        .render(origin=origin(request), name=services(request).store.settings.name)
    )
    return Response(xml, media_type="application/opensearchdescription+xml")


@router.get("/robots.txt")
def robots() -> Response:
    return PlainTextResponse("User-agent: *\nAllow: /$\nDisallow: /\n")


@router.api_route("/healthz", methods=["GET", "HEAD"])
def healthz(request: Request) -> Response:
    state = health.check(services(request).store)
    return JSONResponse(asdict(state), 200 if state.ok else 503)


@router.get("/metrics")
def prometheus(request: Request) -> Response:
    return Response(metrics.render(services(request).store), media_type=metrics.CONTENT_TYPE)
