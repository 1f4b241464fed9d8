"""The page and the report, in headless Chromium."""

from urllib.parse import urlencode

import polars as pl
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

USER = "reader-002"


@pytest.fixture(scope="module")
def address(serving, web_lake):
    with serving(web_lake) as address:
        yield address


def expect_list(page, lists):
    assert len(lists)
    expect(page.locator("#results h3")).to_have_text(lists["title"].to_list())


def is_too_wide(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_a_reader_is_shown_with_highlights_tokens_and_evidence(page, address, recommender, explained_user):
    page.goto(address)
    expect(page.locator("#results > li")).to_have_count(10)
    page.get_by_role("combobox", name="Reader").fill(explained_user[3:])
    page.get_by_role("option", name=explained_user).click()
    profile, lists = recommender.profile(explained_user), recommender.recommend(explained_user, evidence=True)
    expect_list(page, lists)
    expect(page.locator("#profile")).to_have_value(profile.text)
    expect(page.locator("#tokens")).to_have_text(f"{profile.tokens} of 128 tokens")
    assert sorted(page.locator("#reviews mark").all_inner_texts()) == sorted(profile.pieces["text"])
    expect(page.locator("#results > li").first.locator(".why")).to_contain_text(lists["evidence"][0][0]["text"])
    page.get_by_role("button", name="Show more").click()
    expect_list(page, recommender.recommend(explained_user, 20))
    assert all(url.startswith(address) for url in page.requested)


def test_the_list_follows_edits_and_methods(page, address, recommender):
    page.goto(f"{address}/#user={USER}")
    original, reviews = recommender.recommend(USER), recommender.profile(USER).reviews
    expect_list(page, original)
    text = "I love starships, airlocks and first contact with aliens."
    edited = recommender.recommend_new(text, reviews)
    assert edited["title"].to_list() != original["title"].to_list()
    page.locator("#profile").fill(text)
    expect_list(page, edited)
    expect(page.locator("#results .place small").first).to_be_visible()
    expect(page.locator("#reviews mark:not(.dropped)")).to_have_count(0)
    page.locator("#profile").fill("dragons " * 200)
    expect(page.locator("#tokens")).to_have_text("202 of 128 tokens: the end is not read")
    page.get_by_role("button", name="Undo my edits").click()
    expect_list(page, original)
    page.get_by_label("Profile method").select_option("weighted-phrases")
    phrases = recommender.profile(USER, "weighted-phrases").text
    expect(page.locator("#profile")).to_have_value(phrases)
    expect_list(page, recommender.recommend_new(phrases, reviews))


def test_search_and_more_like_this_are_ranked_for_the_reader(page, address, recommender):
    page.goto(f"{address}/#user={USER}")
    page.get_by_role("searchbox").fill("fantasy")
    expect_list(page, matches := recommender.recommend(USER, query="fantasy"))
    page.get_by_role("button", name="More like this").first.click()
    expect(page.locator("#results-heading")).to_have_text(f"More like {matches['title'][0]}")
    expect_list(page, recommender.recommend(USER, like=matches["item_id"][0]))
    page.get_by_role("searchbox").fill("zzzz")
    expect(page.locator("#results-status")).to_contain_text("Nothing matches")
    page.get_by_role("button", name="Back to everything").click()
    expect_list(page, recommender.recommend(USER))


def test_a_newcomer_gets_a_list_by_keyboard_alone(page, address, recommender):
    page.goto(f"{address}/#user={USER}")
    expect_list(page, recommender.recommend(USER))
    keys, tastes, words = page.keyboard, "I like dragons.", "The detective and her clues were splendid."
    keys.press("Tab")
    keys.press("ArrowRight")
    expect(page.locator("#results-status")).to_contain_text("Describe your tastes")
    keys.press("Tab")
    keys.type(tastes)
    expect_list(page, recommender.recommend_new(tastes))
    keys.press("Tab")
    keys.type("the")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(8)
    keys.press("ArrowDown")
    keys.press("Enter")
    keys.type(words)
    expect(page.locator("#reviews mark")).to_have_text(words)
    book = page.request.get(f"{address}/api/titles?q=the").json()["items"][1]
    expect(page.locator("#reviews h3")).to_have_text(book["title"])
    review = pl.DataFrame({"item_id": book["item_id"], "rating": 5, "text": words})
    expect_list(page, recommender.recommend_new(f"{tastes}\n{words}", review))
    keys.press("Shift+Tab")
    keys.press("ArrowRight")  # not for me
    expect(page.locator("#profile")).to_have_value(tastes)
    keys.press("Shift+Tab")
    keys.press("Enter")  # remove
    expect(page.locator("#no-reviews")).to_be_visible()


def test_a_goodreads_export_can_be_dropped_or_chosen(page, address, recommender, goodreads_export, tmp_path):
    (export := tmp_path / "goodreads_library_export.csv").write_text(goodreads_export)
    page.goto(f"{address}/#user={USER}")
    expect_list(page, recommender.recommend(USER))
    carry = "text => { const held = new DataTransfer(); held.items.add(new File([text], 'a.csv')); return held }"
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(carry, goodreads_export)})
    expect(page.locator("#who-status")).to_contain_text("Found 2 of the file’s 3 reviews")
    expect_list(page, recommender.recommend_new(reviews=export))
    export.write_text("")
    page.locator("#file").set_input_files(export)
    expect(page.locator("#who-status .error")).to_contain_text("empty")
    expect(page.locator("#reviews > li")).to_have_count(2)


def test_markup_in_the_data_stays_text_on_the_page(page, address, markup):
    page.goto(f"{address}/#{urlencode({'user': markup})}")
    for place in ("#results h3", "#results .blurb", "#reviews h3", "#reviews .review"):
        expect(page.locator(place).first).to_contain_text(markup)
    page.get_by_role("searchbox").fill(markup)
    expect(page.locator("#results-heading")).to_contain_text(markup)
    page.get_by_role("combobox", name="Reader").fill("script")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(markup)
    assert page.locator("main script, main svg").count() == 0


def test_waiting_failures_and_late_answers_are_handled(page, address, recommender):
    held = []
    page.route("**/api/recommendations*", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/recommendations*"):
        page.goto(f"{address}/#user=reader-003")
    expect(page.locator("#results")).to_have_attribute("aria-busy", "true")
    page.goto(f"{address}/#user={USER}")
    expect_list(page, recommender.recommend(USER))
    held[0].continue_()
    page.wait_for_timeout(1000)
    expect_list(page, recommender.recommend(USER))

    page.route("**/api/recommendations*", lambda route: route.abort(), times=1)
    page.get_by_role("searchbox").fill("fantasy")
    expect(page.locator("#results-status .error")).to_contain_text("cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect_list(page, recommender.recommend(USER, query="fantasy"))
    page.goto(f"{address}/#user=nobody")
    expect(page.locator("#who-status .error")).to_contain_text("no user 'nobody'")
    expect(page.locator("#results > li, #reviews > li")).to_have_count(0)


@pytest.mark.parametrize("place", [f"user={USER}", "newcomer"])
def test_the_page_fits_a_small_phone(page, address, place):
    page.set_viewport_size({"width": 320, "height": 640})
    page.goto(f"{address}/#{place}")
    expect(page.locator("#results-status p")).to_have_count(1)
    assert not is_too_wide(page)


def test_the_page_asks_for_the_token(page, serving, web_lake):
    token = "a-token-that-is-long-enough"
    with serving(web_lake, CUP_TOKEN=token) as address:
        page.goto(address)
        page.get_by_label("Token", exact=True).fill("a-wrong-one")
        page.keyboard.press("Enter")
        expect(page.locator("#unlock-status")).to_have_text("That is not the token.")
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#results > li")).to_have_count(10)
        assert not any(token in url for url in page.requested)


def test_the_report_opens_offline_with_its_charts_and_markup_as_text(page, cli, web_lake, markup, tmp_path):
    cli("report", "--out", report := tmp_path / "report.html", "--readers", 200, "--lake", web_lake)
    page.context.set_offline(True)
    page.goto(report.as_uri())
    assert [url for url in page.requested if not url.startswith("data:")] == [report.as_uri()]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 300)") == [True] * 3
    reader = page.locator(".reader", has=page.locator("h3", has_text=markup))
    for place in ("blockquote", "li"):
        expect(reader.locator(place).first).to_contain_text(markup)
    assert page.locator("script, svg").count() == 0
    page.set_viewport_size({"width": 320, "height": 640})
    assert not is_too_wide(page)
