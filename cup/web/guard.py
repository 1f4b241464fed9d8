"""Who may ask, and how much they may send. Reviews are personal data."""

import ipaddress
import re
import secrets

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cup.errors import CupError
from cup.web.messages import MAX_BODY_BYTES

SHORTEST_TOKEN = 16
HEALTH = "/api/health"
TOO_LARGE = f"The request's body is larger than the limit of {MAX_BODY_BYTES // 2**20} MB."
SAFETY_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_exposure(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise CupError(
            f"Listening on {host!r} would show people's reviews to the network, so it needs a token. "
            "Set CUP_TOKEN, for example to the output of `openssl rand -hex 24`."
        )
    if token is not None and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise CupError(f"CUP_TOKEN must have at least {SHORTEST_TOKEN} characters, all ASCII and none a space.")


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, TOO_LARGE)
            return message

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *SAFETY_HEADERS]
            await send(message)

        app = self._refusal(scope["path"], Headers(scope=scope)) or self._app
        return await app(scope, receive_within_limit, send_safely)

    def _refusal(self, path: str, headers: Headers) -> JSONResponse | None:
        private = path.startswith("/api/") and path != HEALTH
        if self._token is None:
            # A site that points its own name at 127.0.0.1 could otherwise read the answers from a visitor's browser.
            host = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::\d+)?", headers.get("host", ""))
            if not (host and is_loopback(host[1] or host[2])):
                return _refuse(421, "The Host header must be localhost or a loopback address, unless CUP_TOKEN is set.")
        elif private and not self._has_token(headers):
            detail = "This server needs its token, as the header `Authorization: Bearer TOKEN`."
            return _refuse(401, detail, {"www-authenticate": "Bearer"})
        if private and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return _refuse(403, "Pages of other sites may not call this API.")
        length = headers.get("content-length", "")
        return _refuse(413, TOO_LARGE) if length.isdecimal() and int(length) > MAX_BODY_BYTES else None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode(), str(self._token).encode())


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
