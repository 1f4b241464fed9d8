import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import polars as pl
import pytest

from cup.model.tokenizer import load_tokenizer
from cup.profiles.build import build_profiles
from cup.settings.profiles import ProfileSettings
from cup.tables import ITEMS, REVIEWS


@pytest.fixture(scope="session")
def tokenizer(checkpoint):
    return load_tokenizer(checkpoint.folder)


@pytest.fixture(scope="session")
def items():
    books = [
        ("ice", "The Long Ice", ["history", "polar"], "A ship is trapped in the Arctic. Its crew crosses the ice."),
        ("loaf", "Daily Loaf", ["cooking"], "Recipes for sourdough bread. Each is baked in a home oven."),
        ("orbit", "Far Orbit", ["science fiction"], "Astronauts repair a space station above Jupiter."),
        ("bare", "Bare Title", [], ""),
    ]
    return pl.DataFrame([(*book, None, book[0], None) for book in books], ITEMS, orient="row")


@pytest.fixture(scope="session")
def reviews_of():
    """A reviews table from (user, item, rating, text)."""

    def table(*rows):
        return pl.DataFrame([(*row, None, row[2] >= 4) for row in rows], REVIEWS, orient="row").sort(
            "user_id", "item_id"
        )

    return table


@pytest.fixture(scope="session")
def profile(reviews_of, items, tokenizer):
    """The pieces of one user who wrote these texts, about one item each."""

    def pieces(*texts, **settings):
        reviews = reviews_of(*(("ann", item, 5, text) for item, text in zip(items["item_id"], texts, strict=False)))
        built = build_profiles(reviews, items, ProfileSettings(**settings), tokenizer)
        return [piece["text"] for chunk in built["pieces"] for piece in chunk]

    return pieces


class ChatServer(ThreadingHTTPServer):
    """Answers as `script` says, one entry a request, and after that with the message's longer words."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ChatHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.times, self.keys = [], [], [], set()
        self.lock = threading.Lock()

    @staticmethod
    def completion(content, finish="stop", tokens=50, **message):
        choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
        return 200, {"object": "chat.completion", "choices": [choice], "usage": {"total_tokens": tokens}}, {}

    @staticmethod
    def error(status, code=None, message="It went wrong.", **headers):
        return status, {"error": {"message": message, "type": code, "code": code}}, headers

    def messages(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def handle_error(self, request, client_address):
        """A client that has timed out or been killed is no news."""


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        with server.lock:
            server.requests.append(request)
            server.times.append(time.monotonic())
            server.keys.add(self.headers["authorization"])
            answer = server.script.pop(0) if server.script else None
        words = re.findall(r"\w{6,}", " ".join(json.loads(request["messages"][-1]["content"])))
        answer = answer() if callable(answer) else answer
        if answer == "hang up":
            return
        status, body, headers = answer or server.completion(", ".join(words) or "reading")
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/html" if isinstance(body, str) else "application/json")
        for name, value in (headers | {"content_length": len(content)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def chat():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def models(chat, tiny_encoder):
    """Settings that give each method a small real model, or the loopback server."""
    return {
        "sentence_model": str(tiny_encoder),
        "keyword_model": "google/flan-t5-small",
        "chat_url": chat.url,
        "chat_requests_per_minute": 60_000,
    }
