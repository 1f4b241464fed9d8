"""Sends requests to an OpenAI-compatible server: several at once, under a rate limit and a spending cap."""

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from cup.errors import CupError
from cup.profiles.chat_replies import Reply, Setback, read_failure, read_reply
from cup.progress import track
from cup.settings.profiles import ProfileSettings, url_fault

if TYPE_CHECKING:
    from openai import OpenAI

OPENAI_URL = "https://api.openai.com/v1"
# Seconds before each further attempt, unless the server names a wait.
BACKOFF = (1.0, 4.0, 15.0, 45.0)
LONGEST_WAIT = 120
# The server's tokenizer is unknown. This is right for English, and the server's own count replaces it.
BYTES_PER_TOKEN = 4


def server_url(settings: ProfileSettings) -> str:
    url = settings.chat_url or os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL
    if fault := url_fault(url):
        raise CupError(f"OPENAI_BASE_URL {fault}.")
    return url.rstrip("/")


class Chat:
    def __init__(self, settings: ProfileSettings, spent: Counter[str]) -> None:
        self._settings, self._spent, self._url = settings, spent, server_url(settings)
        # Reasoning models refuse `max_tokens`. A server that ignores this limit has its reply cut to the budget.
        self._options: dict[str, Any] = {
            "model": settings.chat_model,
            "max_completion_tokens": settings.chat_reply_tokens,
        }
        if settings.chat_temperature is not None:
            self._options["temperature"] = settings.chat_temperature
        self.identity = {"url": self._url, "prompt": settings.chat_prompt} | self._options
        """All that decides a reply, besides the message."""
        self._lock, self._gate, self._stop = threading.Lock(), threading.Lock(), threading.Event()
        self._next_start = 0.0

    def ask(self, messages: list[str], keep: Callable[[str, str], None]) -> None:
        """Calls `keep`, one at a time, with each reply ("" if refused). After a failure, those under way arrive."""
        if not messages:
            return
        with self._client(messages) as client, ThreadPoolExecutor(self._settings.chat_concurrency) as pool:
            try:
                answers = pool.map(lambda message: self._answer(client, message, keep), messages)
                for _ in track(answers, "asking the chat model", len(messages)):
                    pass
            except BaseException:
                self._stop.set()
                raise
        logging.getLogger("cup").info(
            f"chatgpt: spent {self._spent['llm_tokens']:,} tokens in {self._spent['llm_requests']:,} requests."
        )

    def _client(self, messages: list[str]) -> "OpenAI":
        """Says what the messages will cost, and refuses a job that could not be finished."""
        from openai import OpenAI

        cost, cap = sum(map(self._estimate, messages)), self._settings.chat_token_cap
        plan = f"{len(messages):,} requests and up to about {cost:,} tokens"
        if self._spent["llm_tokens"] + cost > cap:
            raise CupError(f"chatgpt needs {plan}, which would pass profiles.chat_token_cap={cap}. Raise the cap.")
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()) or (not key and self._url == OPENAI_URL):
            raise CupError("chatgpt needs a valid key in OPENAI_API_KEY, or your own server in profiles.chat_url.")
        logging.getLogger("cup").info(f"chatgpt: {plan}, to {self._settings.chat_model} at {self._url}.")
        # The client's own retries would dodge the rate limit and the cap, and go on when the account is empty.
        return OpenAI(api_key=key or "none", base_url=self._url, max_retries=0, timeout=self._settings.chat_timeout)

    def _answer(self, client: "OpenAI", message: str, keep: Callable[[str, str], None]) -> None:
        with self._stopping_all_on_failure():
            for backoff in (*BACKOFF, None):
                if not self._take_turn(message):
                    return
                outcome = self._send(client, message)
                if isinstance(outcome, Reply):
                    with self._lock:
                        keep(message, outcome.text)
                    return
                wait = backoff if outcome.wait is None else outcome.wait
                if not outcome.passing or backoff is None or wait is None or wait > LONGEST_WAIT:
                    raise CupError(f"The chat server {self._url} {outcome.reason}")
                if outcome.wait is not None:  # the server means all of our requests
                    self._next_start = max(self._next_start, time.monotonic() + wait)
                self._stop.wait(wait)

    def _take_turn(self, message: str) -> bool:
        """Waits for the rate limit and sets the request's cost aside. False if the work has been stopped."""
        with self._gate:
            while (delay := self._next_start - time.monotonic()) > 0 and not self._stop.wait(delay):
                pass
            if self._stop.is_set():
                return False
            self._next_start = time.monotonic() + 60 / self._settings.chat_requests_per_minute
        with self._lock:
            if self._spent["llm_tokens"] + self._estimate(message) > self._settings.chat_token_cap:
                raise CupError(
                    f"chatgpt stopped at profiles.chat_token_cap={self._settings.chat_token_cap}. "
                    "The replies so far are kept; raise the cap or run again to go on."
                )
            self._spent.update(llm_tokens=self._estimate(message), llm_requests=1)
        return True

    def _send(self, client: "OpenAI", message: str) -> Reply | Setback:
        from openai import APIError

        roles: Any = [{"role": "system", "content": self._settings.chat_prompt}, {"role": "user", "content": message}]
        try:
            response = client.chat.completions.with_raw_response.create(messages=roles, store=False, **self._options)
            outcome = read_reply(response.content, client.api_key)
        except APIError as error:  # never passed on, as it can quote the key
            outcome = read_failure(error, client.api_key)
        if outcome.tokens is not None:
            with self._lock:
                self._spent["llm_tokens"] += outcome.tokens - self._estimate(message)
        return outcome

    def _estimate(self, message: str) -> int:
        size = len(self._settings.chat_prompt.encode()) + len(message.encode())
        return size // BYTES_PER_TOKEN + self._settings.chat_reply_tokens

    @contextmanager
    def _stopping_all_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._stop.set()
            raise
