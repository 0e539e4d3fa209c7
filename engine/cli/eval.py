"""`orbweave eval`."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engine.cli.json_output import AsJson, print_json
from engine.config import load_settings, read_toml
from engine.errors import BadInput, printable

if TYPE_CHECKING:
    from engine.index.ranking_profile import Profile
    from engine.search.evaluation import Evaluation

NOTICEABLE = 0.005


def command(
    judgments: Annotated[Path, typer.Argument(help="Lines of: query TAB path [TAB path ...]")],
    base: Annotated[str | None, typer.Option(help="The URL that the paths are relative to.")] = None,
    compare: Annotated[Path | None, typer.Option(help="A TOML file with another [ranking] table.")] = None,
    worst: Annotated[int, typer.Option(min=0, help="How many queries to list.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Score the ranking on judged queries. It can also compare two profiles."""
    from engine.search.evaluation import evaluate, locate, trying
    from engine.search.judgments import read_judgments
    from engine.search.searcher import Searcher
    from engine.store.database import Store

    paths, other = read_judgments(judgments), _profile_in(compare) if compare else None
    with Store(load_settings()) as store:
        judged, missing = locate(store, paths, base)
        with closing(Searcher(store)) as searcher:
            current = evaluate(searcher, judged)
        report = {**_scores(current), "queries": len(judged), "missing": missing}
        report["worst"] = [asdict(answer) for answer in current.worst(worst)]
        if other:
            with trying(store, other) as searcher:
                report["compared"] = _comparison(current, evaluate(searcher, judged), worst)
    if as_json:
        print_json(report)
    else:
        print(printable("\n".join(_lines(report))))


def _profile_in(path: Path) -> "Profile":
    from engine.index.ranking_profile import parse_profile

    table = read_toml(path).get("ranking")
    if not isinstance(table, dict):
        raise BadInput(f"{path} has no [ranking] table.")
    return parse_profile(table)


def _scores(evaluation: "Evaluation") -> dict[str, Any]:
    return {"ndcg_at_10": round(evaluation.ndcg_at_10, 4), "mrr": round(evaluation.mrr, 4)}


def _comparison(current: "Evaluation", other: "Evaluation", listed: int) -> dict[str, Any]:
    pairs = zip(current.answers, other.answers, strict=True)
    changes = sorted((new.ndcg_at_10 - old.ndcg_at_10, old.query) for old, new in pairs)
    better = [{"query": query, "change": round(by, 4)} for by, query in reversed(changes) if by > NOTICEABLE]
    worse = [{"query": query, "change": round(by, 4)} for by, query in changes if by < -NOTICEABLE]
    counts = {"better": len(better), "worse": len(worse)}
    return {**_scores(other), **counts, "gains": better[:listed], "losses": worse[:listed]}


def _lines(report: dict[str, Any]) -> list[str]:
    lines = [f"nDCG@10 {report['ndcg_at_10']:.3f}, MRR {report['mrr']:.3f} over {report['queries']:,} queries"]
    if missing := report["missing"]:
        lines.append(f"Judged pages that are not searchable: {len(missing)}. Ask `orbweave why {missing[0]}`.")
    if other := report.get("compared"):
        lines.append(
            f"nDCG@10 {other['ndcg_at_10']:.3f}, MRR {other['mrr']:.3f} with the other profile: "
            f"{other['better']} better, {other['worse']} worse"
        )
        return lines + [f"  {one['change']:+.2f}  {one['query']}" for one in other["gains"] + other["losses"]]
    if report["worst"]:
        lines.append("\nThe worst queries:")
    for answer in report["worst"]:
        lines.append(f"  {answer['ndcg_at_10']:.2f}  {answer['query']}")
        lines.append(f"        wanted  {' '.join(answer['expected'][:3])}")
        lines.append(f"        first   {next(iter(answer['found']), 'nothing')}")
    return lines
