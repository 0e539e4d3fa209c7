"""The progress bar of the commands that process a background queue, such as `ocr` and `embed`."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def run_with_progress(description: str, total: int, steps: Iterable[int]) -> int:
    """Run through `steps`, each of which gives the number of items that it has done, and return their sum.

    The bar goes to standard error, and only where that is a terminal. It grows if more than `total` items turn up.
    """
    console, done = Console(stderr=True), 0
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=total)
        for count in steps:
            done += count
            bar.update(task, completed=done, total=max(total, done))
    return done
