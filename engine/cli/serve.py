"""`orbweave serve`: the search page, the API and the console."""

from typing import Annotated

import typer


def command(
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 takes a free one.")] = 8080,
    access_log: Annotated[bool, typer.Option("--access-log", help="Log each request's path and status.")] = False,
    no_schedule: Annotated[bool, typer.Option("--no-schedule", help="Don't keep the sites fresh.")] = False,
) -> None:
    """Serve the search page, the API and the console. It also keeps the sites fresh."""
    from engine.config import load_settings
    from engine.web.server import serve

    serve(load_settings(), host, port, log_requests=access_log, schedule=not no_schedule)
