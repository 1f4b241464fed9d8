from cup.cli.options import Json, LakeOption
from cup.cli.output import say_json, say_table


def status(as_json: Json = False, lake: LakeOption = None) -> None:
    """Show each stage: fresh or stale and why, with its time and rows."""
    from cup.lake.lake import Lake
    from cup.pipeline.run import last_run
    from cup.pipeline.status import statuses, with_current_inputs

    store = Lake(lake, quick=True)
    stages = [status.summary() for status in statuses(store, with_current_inputs(last_run(store)))]
    if as_json:
        say_json(stages)
        return
    rows = [
        (
            stage["stage"],
            stage["state"],
            stage["built"] and f"{stage['built']:%Y-%m-%d %H:%M}",
            stage["built"] and f"{stage['seconds']:.1f} s",
            stage["reason"] or _rows(stage["rows"]),
        )
        for stage in stages
    ]
    say_table(["stage", "state", "built (UTC)", "took", "rows, or why it is stale"], rows)


def _rows(rows: dict[str, int]) -> str:
    """Of the tables that can be exported. The others are a stage's own business."""
    from cup.pipeline.tables import TABLES

    return ", ".join(f"{table}: {rows[table]:,}" for table in TABLES if table in rows)
