import socket

import pytest

from cup.errors import CupError
from cup.web.guard import check_exposure
from cup.web.messages import MAX_BODY_BYTES

TOKEN = "a-token-that-is-long-enough"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:8000", "[::1]:8000"])
def test_loopback_names_are_answered(api, host):
    assert api.get("/api/model", headers={"host": host}).status_code == 200


@pytest.mark.parametrize("host", ["shop.example", "localhost.shop.example", "127.0.0.1.shop.example:80", "[", ""])
@pytest.mark.parametrize("path", ["/", "/api/profile?user=reader-001"])
def test_any_other_host_header_is_refused(api, host, path):
    response = api.get(path, headers={"host": host})
    assert (response.status_code, "Host" in response.json()["detail"]) == (421, True)


def test_another_sites_page_may_link_to_ours_but_not_call_the_api(api):
    headers = {"sec-fetch-site": "cross-site"}
    assert api.get("/", headers=headers).status_code == 200
    assert api.post("/api/reviews", content="item_id\nbook-001", headers=headers).status_code == 403


def test_every_endpoint_but_health_needs_the_token(client_of, live):
    client = client_of(live, TOKEN)
    description = client.get("/openapi.json").json()
    assert description["security"] == [{"token": []}]
    for path, methods in description["paths"].items():
        for method in methods:
            for wrong in ("", "Bearer ", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode()):
                status = client.request(method, path, headers={"authorization": wrong}).status_code
                assert status == (200 if path == "/api/health" else 401)
    headers = {"authorization": f"Bearer {TOKEN}", "host": "shop.example"}
    assert client.get("/api/profile?user=reader-001", headers=headers).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "shop.example"])
def test_any_other_address_needs_a_real_token(host):
    for token in (None, "short", "long enough but with spaces"):
        with pytest.raises(CupError, match="CUP_TOKEN"):
            check_exposure(host, token)
    check_exposure(host, TOKEN)


@pytest.mark.parametrize("path", ["/api/recommendations", "/api/reviews"])
@pytest.mark.parametrize("announced", [True, False])
def test_a_body_past_the_limit_is_refused(api, path, announced):
    body = b" " * (MAX_BODY_BYTES + 1)
    response = api.post(path, content=body if announced else iter([body]), headers={"content-type": "application/json"})
    assert (response.status_code, "16 MB" in response.json()["detail"]) == (413, True)


def test_answers_are_not_stored_and_the_page_may_load_only_its_own_files(api):
    assert api.get("/api/profile?user=reader-001").headers["cache-control"] == "no-store"
    assert "default-src 'self'" in api.get("/").headers["content-security-policy"]


def test_an_empty_lake_and_a_taken_port_get_short_messages(cli, tmp_path):
    assert "No model is published" in cli("serve", "--port", 0, "--lake", tmp_path, ok=False).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("serve", "--port", taken.getsockname()[1], "--lake", tmp_path, ok=False).stderr
