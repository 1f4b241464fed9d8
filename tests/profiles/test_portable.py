import shutil

import polars as pl
import pytest

import cup


@pytest.mark.slow
@pytest.mark.parametrize("method", ["weighted-sentences", "similar-sentences"])
def test_a_published_model_needs_none_of_its_methods_files(prefect_server, shop, quick, tiny_encoder, tmp_path, method):
    sources = tmp_path / "sources"
    shutil.copytree(tiny_encoder, sources)
    pl.DataFrame({"term": ["week", "friends"], "idf": [2.0, 1.0]}).write_parquet(sources / "idf.parquet")
    chosen = {"method": method, "sentence_model": str(sources), "idf_table": str(sources / "idf.parquet")}
    reviews = pl.read_parquet(shop / "reviews.parquet").filter(pl.col("user_id") < "reader-011")
    cup.run(reviews, shop / "items.parquet", lake=tmp_path / "lake", settings=quick | {"profiles": chosen})
    shutil.rmtree(sources)
    recommender = cup.Recommender.open(tmp_path / "lake")
    known = recommender.profile("reader-001")
    assert recommender.profile_of(known.reviews).text == known.text != ""
