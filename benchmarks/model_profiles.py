"""The profile methods that need a model, each beside a plain loop over the same few users' reviews."""

import json
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import sentencex
import typer
from openai import OpenAI
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.measure import report, timed
from benchmarks.profiles import builder, read_tables
from cup.profiles.t5_keywords import GENERATION
from cup.settings.profiles import ProfileSettings

DEFAULTS = ProfileSettings()
REPLY_SECONDS = 1


def similar_sentences(likes, items):
    model, described = SentenceTransformer(DEFAULTS.sentence_model), dict(items.select("item_id", "description").rows())
    model.max_seq_length = 128

    def vectors(text):
        return model.encode(sentencex.segment("en", text or "") or [""], normalize_embeddings=True)

    pairs = likes.select("text", "item_id").rows()
    of_item = cache(lambda item: vectors(described[item]))
    vectors("Warm words.")
    return lambda: [(vectors(text) @ of_item(item).T).max(axis=1) for text, item in pairs]


def t5_keywords(likes, _):
    tokenizer = AutoTokenizer.from_pretrained(DEFAULTS.keyword_model)
    model = AutoModelForSeq2SeqLM.from_pretrained(DEFAULTS.keyword_model)
    prompts = [DEFAULTS.keyword_prompt.replace("{text}", text[:2000]) for text in likes["text"]]
    model.generate(**tokenizer("Warm words.", return_tensors="pt"), **GENERATION)
    return lambda: [model.generate(**tokenizer(prompt, return_tensors="pt"), **GENERATION) for prompt in prompts]


class SlowChat(BaseHTTPRequestHandler):
    """Stands in for a chat server: the same reply after a fixed wait."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(REPLY_SECONDS)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": "space, war"}}]}).encode())

    def log_message(self, *_):
        pass


def chat(likes, url):
    client, texts = OpenAI(base_url=url, api_key="none"), likes.group_by("user_id").agg("text")["text"].to_list()
    messages = [[{"role": "user", "content": json.dumps(own)}] for own in texts]
    return lambda: [client.chat.completions.create(model="any", messages=message) for message in messages]


def main(data: Path, likes: int = 48):
    reviews, items = read_tables(data)
    some = reviews.filter("liked").head(likes)
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowChat) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        peers = {
            "similar-sentences": ("sentence-transformers, a review at a time", similar_sentences(some, items)),
            "t5-keywords": ("`generate`, a review at a time", t5_keywords(some, items)),
            "chatgpt": (f"one request at a time, to a mock that takes {REPLY_SECONDS} s", chat(some, url)),
        }
        for method, (name, peer) in peers.items():
            ours = builder(some, items, method=method, chat_url=url)
            report(f"{method}, {likes} likes", timed(ours), name, timed(peer))
        server.shutdown()


if __name__ == "__main__":
    typer.run(main)
