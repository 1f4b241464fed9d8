"""The headline metrics as a small table."""

from typing import TYPE_CHECKING

from cup.cli.output import say, say_table

if TYPE_CHECKING:
    import polars as pl


def say_metrics(metrics: "pl.DataFrame") -> None:
    from cup.evaluation.headline import headline

    if metrics.is_empty():
        say("Nothing was evaluated: no user has enough likes to hold some out.")
        return
    table = headline(metrics)
    say(f"Held-out likes of {metrics['users'].max():,} users, with 95% intervals:")  # type: ignore[str-bytes-safe]
    say_table(table.columns, table.rows())
