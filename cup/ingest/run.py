"""The ingest stage: users' files in, the reviews, items and rejected tables out."""

from pathlib import Path

import polars as pl

from cup.errors import CupError
from cup.ingest.sources import InputFile, InputFiles
from cup.ingest.summary import IngestSummary, RejectedRow, RowCounts
from cup.settings.ingest import IngestSettings
from cup.tables import ITEMS, REJECTED, REVIEWS


def ingest(files: InputFiles, settings: IngestSettings, out: Path) -> IngestSummary:
    """Write reviews.parquet, items.parquet and rejected.parquet into the empty folder `out`."""
    all_items, rows = _read(files.items, ITEMS), _read(files.reviews, REVIEWS)
    if all_items.schema["tags"] == pl.String:
        all_items = all_items.with_columns(pl.col("tags").str.split("|"))
    items = all_items.select(ITEMS.names()).cast(ITEMS)
    items = items.with_columns(
        pl.coalesce("work_id", "item_id"), pl.col("title", "description").fill_null(""), pl.col("tags").fill_null([])
    )
    items = items.sort(ITEMS.names()).unique("item_id", keep="last", maintain_order=True)
    if rows.schema["timestamp"].is_integer():
        rows = rows.with_columns(pl.from_epoch("timestamp"))
    elif rows.schema["timestamp"] == pl.String:
        rows = rows.with_columns(pl.col("timestamp").str.to_datetime(time_zone="UTC"))
    rows = rows.cast(REVIEWS).join(items.select("item_id", "work_id"), on="item_id", how="left")
    bad = pl.col("user_id").is_null() | pl.col("work_id").is_null()
    rejected = rows.filter(bad).select("file", "line", reason=pl.lit("no user, or an unknown item"))
    rejected = rejected.cast(REJECTED).sort("file", "line")
    if rejected.height * 2 > rows.height:
        raise CupError("Most reviews have no user or an unknown item. Check that the two files belong together.")
    threshold = 4.0 if settings.like_threshold is None else settings.like_threshold
    unrated = rows["rating"].null_count() == rows.height
    reviews = (
        rows.filter(~bad)
        .with_columns(pl.col("text").fill_null(""), liked=(pl.col("rating") >= threshold).fill_null(unrated))
        .sort("timestamp", "rating", "text", "item_id")
        .unique(["user_id", "work_id"], keep="last")
        .sort("user_id", "item_id")
        .select(REVIEWS.names())
    )
    for name, table in {"reviews": reviews, "items": items, "rejected": rejected}.items():
        table.rechunk().write_parquet(out / f"{name}.parquet")
    return IngestSummary(
        reviews=_counts(rows.height, reviews.height, rejected.height),
        items=_counts(all_items.height, items.height, 0),
        users=reviews["user_id"].n_unique(),
        likes=int(reviews["liked"].sum()),
        like_rule="every review" if unrated else f"a rating of {threshold:g} or more",
        first_rejected=[RejectedRow(**row) for row in rejected.head(5).to_dicts()],
    )


def _counts(read: int, kept: int, rejected: int) -> RowCounts:
    return RowCounts(read=read, kept=kept, superseded=read - kept - rejected, rejected=rejected)


def _read(files: list[InputFile], schema: pl.Schema) -> pl.DataFrame:
    frames = []
    for file in files:
        data = file.path.read_bytes()
        if data.startswith(b"PAR1"):
            frame = pl.read_parquet(data)
        elif data.startswith(b"{"):
            frame = pl.read_ndjson(data, infer_schema_length=None)
        else:
            frame = pl.read_csv(data, infer_schema=False)
        absent = {name: pl.lit(None, dtype) for name, dtype in schema.items() if name not in frame}
        frames.append(frame.with_row_index("line", 1).with_columns(**absent, file=pl.lit(file.name)))
    return pl.concat(frames, how="diagonal_relaxed")
