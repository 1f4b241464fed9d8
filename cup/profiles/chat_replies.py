"""Tells a chat server's good replies from refusals, passing trouble and lasting faults."""

import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from openai import APIError

THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
PASSING_STATUSES = (200, 408, 409, 429)
ADVICE = {400: "Check the profiles.chat_* settings.", 404: "Check profiles.chat_url and profiles.chat_model."}


@dataclass(frozen=True)
class Reply:
    text: str
    """Empty if the model declined."""
    tokens: int | None
    """What it cost, if known."""


@dataclass(frozen=True)
class Setback:
    reason: str
    """Completes "The chat server …"."""
    passing: bool = False
    wait: float | None = None
    tokens: int | None = 0


def read_reply(content: bytes, key: str) -> Reply | Setback:
    """A response with status 200, which need not be a reply at all."""
    try:
        body = json.loads(content)
        if body.get("error"):
            return _from_error(200, body["error"], key)
        choice, total = body["choices"][0], (body.get("usage") or {}).get("total_tokens")
        text = THINKING.sub("", choice["message"].get("content") or "").strip()
    except (ValueError, LookupError, TypeError, AttributeError):
        return Setback("did not answer with a chat completion. Check profiles.chat_url, which often ends in /v1.")
    tokens = total if isinstance(total, int) and total > 0 else None
    if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
        return Reply("", tokens)
    if choice.get("finish_reason") == "length":
        if not text:
            return Setback("used up the reply before it wrote a word. Raise profiles.chat_reply_tokens.", tokens=tokens)
        text = text[: max(text.rfind(","), text.rfind("\n"), 0)] or text  # the last phrase is broken off
    return Reply(text.encode(errors="replace").decode(), tokens)


def read_failure(error: "APIError", key: str) -> Reply | Setback:
    from openai import APIStatusError, APITimeoutError

    if isinstance(error, APITimeoutError):  # it may have done the work, so the estimate stays spent
        return Setback("did not answer in time. Raise profiles.chat_timeout, or run again.", passing=True, tokens=None)
    if not isinstance(error, APIStatusError):
        return Setback("cannot be reached. Check profiles.chat_url and your connection.", passing=True)
    asked = error.response.headers.get("retry-after", "")
    return _from_error(
        error.status_code, error.body, key, float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else None
    )


def _from_error(status: int, error: Any, key: str, wait: float | None = None) -> Reply | Setback:
    fields = error if isinstance(error, dict) else {"message": error}
    codes = (fields.get("code"), fields.get("type"))
    if "insufficient_quota" in codes or status == 402:
        return Setback("says that the account is out of credit. Add some and run again; the replies so far are kept.")
    if "content_filter" in codes:
        return Reply("", 0)
    if status in (401, 403):  # its message would quote part of the key
        return Setback(f"refused the key (status {status}). Check OPENAI_API_KEY and what it may use.")
    message = " ".join(str(fields.get("message") or error or "no reason given").replace(key, "[key]").split())[:200]
    passing = status in PASSING_STATUSES or status >= 500
    advice = "Run again later; the replies so far are kept." if passing else ADVICE.get(status, ADVICE[400])
    return Setback(f"answered with an error (status {status}: {message}). {advice}", passing, wait)
