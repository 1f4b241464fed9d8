"""From a file's cells to items."""

from collections.abc import Iterator

import polars as pl

from cup.errors import CupError
from cup.ingest.ahead import ahead
from cup.ingest.cells import as_id, id_problem
from cup.ingest.layout import Source
from cup.ingest.lists import STRINGS, as_lists, joined
from cup.ingest.text import clean_text
from cup.tables import ITEMS


def cleaned_items(source: Source) -> Iterator[pl.DataFrame]:
    """Batches with the ITEMS columns, `line` and `problem`."""
    if not any(source.fields.get(column) for column in ("title", "tags", "description")):
        raise CupError(
            f"{source.name} has no column title, description or tags; its columns are: "
            f"{', '.join(source.table.names[:12])}. Rename one, or use --set ingest.item_columns.title=NAME."
        )
    for rows in ahead(source.batches()):
        rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in ITEMS if name not in rows)
        author = clean_text(joined(rows["author"], ", "))
        isbn = bare_isbn(pl.col("isbn"))
        yield rows.with_columns(item_id=as_id("item_id")).select(
            "line",
            problem=pl.coalesce("problem", id_problem("item_id")),
            item_id="item_id",
            title=clean_text(rows["title"]),
            tags=tidy_tags(as_lists(rows["tags"], split=True)),
            description=clean_text(joined(rows["description"], "\n")),
            author=pl.when(author != "").then(author),
            work_id=pl.coalesce(as_id("work_id"), "item_id"),
            isbn=pl.when(isbn != "").then(isbn),
        )


def bare_isbn(isbn: pl.Expr) -> pl.Expr:
    """Without hyphens, or the `="…"` that keeps a spreadsheet from dropping zeros."""
    return isbn.str.to_uppercase().str.replace_all("[^0-9X]", "")


def tidy_tags(tags: pl.Series) -> pl.Series:
    """Clean, with none empty or repeated."""
    flat = tags.to_frame("tag").with_row_index("row").explode("tag")
    kept = flat.with_columns(tag=clean_text(flat["tag"])).filter(pl.col("tag") != "").unique(maintain_order=True)
    grouped = kept.group_by("row").agg("tag")
    rows = pl.select(row=pl.int_range(tags.len(), dtype=pl.UInt32))
    return rows.join(grouped, on="row", how="left", maintain_order="left")["tag"].fill_null(pl.lit([], STRINGS))


def fullest(items: pl.DataFrame) -> pl.DataFrame:
    """One row for each item_id, sorted. Of repeated rows the one that says most stands, whatever their order."""
    repeated = items["item_id"].is_duplicated()
    if repeated.any():
        tags = pl.col("tags").list.join("\0")
        size = pl.sum_horizontal(pl.col("title", "description", "author").str.len_bytes(), tags.str.len_bytes())
        ranked = items.filter(repeated).sort(size, tags, "title", "description", "author", "work_id", "isbn")
        items = pl.concat([items.filter(~repeated), ranked.unique("item_id", keep="last")])
    return items.sort("item_id").select(ITEMS.names())
