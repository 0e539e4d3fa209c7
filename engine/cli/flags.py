"""Site and run options as command-line flags, so that each is declared once."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

import typer
from pydantic.fields import FieldInfo

from engine.options import RunOptions, SiteOptions, format_span

Command = TypeVar("Command", bound=Callable[..., None])

SITE_FLAGS = {name: field for name, field in SiteOptions.model_fields.items() if name != "url"}
RUN_FLAGS = {
    name: field for name, field in RunOptions.model_fields.items() if name not in ("due", "pages", "recheck", "yes")
}

Yes = Annotated[bool, typer.Option("--yes", help="Don't ask before a change that would remove most of a site.")]


def with_flags(fields: Mapping[str, FieldInfo]) -> Callable[[Command], Command]:
    """Replace a command's `**options` with a flag for each field. Values stay text, for the model to check."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        flags = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_flag(name, field))
            for name, field in fields.items()
        ]
        command.__signature__ = signature.replace(parameters=own + flags)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in own + flags}
        return command

    return decorate


def given(options: Mapping[str, list[str] | None]) -> dict[str, str]:
    """The flags that were typed. One that is repeated, like --exclude, adds up; of others, the last holds."""
    fields = {**SiteOptions.model_fields, **RunOptions.model_fields}
    return {
        name: ",".join(values) if fields[name].default == () else values[-1]
        for name, values in options.items()
        if values
    }


def _flag(name: str, field: FieldInfo) -> Any:
    default = ""
    if isinstance(field.default, int | float):
        default = f" (default: {format_span(field.default) if name.endswith('_interval') else f'{field.default:g}'})"
    return Annotated[list[str] | None, typer.Option(help=f"{field.description}{default}", metavar="VALUE")]
