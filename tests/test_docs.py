"""The manual says what the product does."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from cup.settings import Settings
from cup.settings.load import flatten
from cup.settings.reference import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_settings_page_is_current():
    assert (ROOT / "docs/settings.md").read_text() == reference(), "python -m cup.settings.reference > docs/settings.md"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_exist(page):
    text, settings = page.read_text(), flatten(Settings())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    named = re.findall(rf"[` ]((?:{'|'.join(Settings.model_fields)})\.[a-z_]+)[`=]", text)
    assert {name for name in named if not name.endswith((".py", ".md", ".parquet"))} <= settings.keys()


@pytest.mark.slow
def test_the_readme_s_commands_run(prefect_server, shop, cli, tmp_path):
    pl.read_parquet(shop / "reviews.parquet").write_csv(tmp_path / "reviews.csv")
    pl.read_parquet(shop / "items.parquet").with_columns(pl.col("tags").list.join(", ")).write_csv(
        tmp_path / "items.csv"
    )
    readme = (ROOT / "README.md").read_text()
    printed = [cli(*shlex.split(line), cwd=tmp_path).stdout for line in re.findall(r"^cup (.+)", readme, re.MULTILINE)]
    assert pl.read_parquet(tmp_path / "recommendations.parquet")["user_id"].n_unique() == 120
    assert ".html" in printed[-1]
    (program,) = re.findall(r"```python\n(.+?)```", readme, re.DOTALL)
    assert "reader-001" in subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    for target in re.findall(r"^make (\w+)", readme, re.MULTILINE):
        subprocess.run(["make", "--dry-run", target], cwd=ROOT, check=True, capture_output=True)
