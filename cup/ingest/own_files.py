"""The usual names of columns in users' own files."""

from cup.ingest.layout import Layout

ITEM_ID = "item_id product_id book_id game_id movie_id app_id article_id business_id parent_asin asin sku"
ITEM_CODE = (
    "item_code product_code item_no product_no item_number product_number item product isbn isbn13 isbn10 ean book "
    "game movie"
)

REVIEWS = Layout(
    "your own reviews",
    {
        "user_id": "user_id customer_id reviewer_id reader_id member_id patron_id client_id account_id player_id uid "
        "steam_id customer_no customer_number member_no member_number user username customer reviewer reader member "
        "patron",
        "item_id": f"{ITEM_ID} {ITEM_CODE}",
        "rating": "rating ratings stars star_rating user_rating review_rating my_rating book_rating review_score "
        "score overall",
        "thumb": "liked like recommended is_recommended recommend recommendation voted_up thumbs_up thumbs thumb",
        "text": "text review_text review review_body review_content my_review body comment content comments reviews "
        "feedback",
        "headline": "headline review_headline review_title review_summary summary",
        "timestamp": "timestamp review_timestamp unix_review_time reviewed_at review_date date_time date review_time "
        "time created_at timestamp_created created date_created date_added date_posted posted_at "
        "submitted_on submitted_at updated_at",
    },
)

ITEMS = Layout(
    "your own items",
    {
        "item_id": f"{ITEM_ID} id {ITEM_CODE}",
        "title": "title name item_title item_name product_title product_name book_title game_title movie_title",
        "tags": "tags genres categories genre category subjects keywords tag",
        "description": "description item_description product_description book_description synopsis blurb summary "
        "long_description full_description overview abstract about short_description desc plot text",
        "author": "author authors author_name book_author writer creator artist developer developers director brand "
        "vendor manufacturer",
        "work_id": "work_id work",
        "isbn": "isbn13 isbn isbn10",
    },
)
