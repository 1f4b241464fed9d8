"""Inputs on the web. A URL may hold a secret, so no message or record has all of it."""

import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from cup.errors import CupError, PassingFault

DOWNLOAD_TIMEOUT_SECONDS = 60
SECRET = re.compile(r"(?<=://)[^/?]*(?=@)|(?<=\?).+", re.DOTALL)
LEFT_OUT = "[not stored]"


def is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def storable(place: str) -> str:
    """Without a URL's password and query, which is where signed links keep their keys."""
    return SECRET.sub(LEFT_OUT, place) if is_url(place) else place


def whole(url: str) -> str:
    if LEFT_OUT in url:
        raise CupError(
            "The last run read a URL whose query was not stored. Name the reviews and items again, with their settings."
        )
    return url


def download(url: str, path: Path) -> str:
    """Returns the name to call the file by."""
    from http import HTTPStatus
    from http.client import HTTPException, InvalidURL
    from urllib.error import HTTPError
    from urllib.request import urlopen

    name = unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]) or "download"
    try:
        with urlopen(url, timeout=DOWNLOAD_TIMEOUT_SECONDS) as reply, path.open("wb") as file:
            shutil.copyfileobj(reply, file)
            if reply.length:
                raise OSError(f"it ended {reply.length:,} bytes early")
    except (InvalidURL, ValueError):
        advice = "Write spaces as %20, and use a signed link rather than a user name and password."
        raise CupError(f"The URL of {name} is not valid. {advice}") from None
    except (OSError, HTTPException) as error:
        lasting = isinstance(error, HTTPError) and error.code < HTTPStatus.TOO_MANY_REQUESTS
        kind = CupError if lasting else PassingFault
        raise kind(f"The download of {name} failed: {error}. Check the URL and try again.") from error
    return name
