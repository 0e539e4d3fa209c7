"""`orbweave why`."""

import json
import subprocess
from dataclasses import asdict
from typing import Annotated, Any

import typer

from engine.cli.json_output import AsJson
from engine.config import Settings, load_settings
from engine.errors import OrbweaveError, printable
from engine.operate.crawl_command import scrapy_command
from engine.operate.why import Explanation, explain
from engine.store.database import Store


def command(
    url: Annotated[str, typer.Argument(help="Any URL, crawled or not.")],
    live: Annotated[bool, typer.Option("--live", help="Also fetch it now, and show what would be extracted.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether a URL is in the results, and if not, why."""
    settings = load_settings()
    with Store(settings) as store:
        answer = explain(store, url)
    findings = _fetch(settings, answer.url) if live else None
    if as_json:
        print(json.dumps(asdict(answer) | ({"live": findings} if findings else {}), indent=2))
    else:
        print(printable("\n".join(_lines(answer) + (_live_lines(findings) if findings else []))))


def _fetch(settings: Settings, url: str) -> dict[str, Any]:
    command, environment = scrapy_command(settings, "why_live", url, "--nolog")
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise OrbweaveError(f"Can't fetch {url}: {done.stderr.strip().rpartition(chr(10))[2]}")
    return dict(json.loads(done.stdout))


def _lines(answer: Explanation) -> list[str]:
    lines = [
        answer.url,
        f"{'Searchable' if answer.searchable else 'Not searchable'} ({answer.reason}). {answer.message}",
    ]
    if answer.advice:
        lines.append(f"What to do: {answer.advice}")
    if answer.site:
        lines.append(f"Site: {answer.site}")
    if answer.route:
        lines += [f"Route (depth {answer.depth}):", *(f"  {url}" for url in answer.route)]
    if answer.visits:
        lines.append(f"Visits (next: {answer.next_visit or 'none'}):")
        lines += [
            f"  {seen.at}  {seen.status or '---'}  {seen.outcome}  {seen.detail or ''}".rstrip()
            for seen in answer.visits
        ]
    return lines


def _live_lines(findings: dict[str, Any]) -> list[str]:
    status = f", HTTP {findings['status']}" if findings["status"] else ""
    lines = ["", f"Now ({findings['reason']}{status}): {findings['message']} {findings['advice']}".rstrip()]
    for name, value in findings.items():
        if value and name not in ("status", "reason", "message", "advice"):
            shown = f"{len(value):,}" if name == "links" else " | ".join(value[:10]) if name == "headings" else value
            lines.append(f"  {name.replace('_', ' ')}: {str(shown).replace(chr(10), ' ')}")
    return lines
