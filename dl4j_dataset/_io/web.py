"""The settings of aiohttp under which fsspec reads HTTP, and its errors in plain words."""

from __future__ import annotations

import asyncio
import errno
import os
from typing import Any

import aiohttp

_CONNECT_SECONDS = 30
_SILENT_SECONDS = 300  # a download may take any time in all, as long as bytes keep arriving
_PAUSES = (0.25, 0.5, 1.0, 2.0, 4.0)  # seconds before each further attempt
_LONGEST_PAUSE = 30  # whatever Retry-After asks for
_PASSING = {408, 429, 500, 502, 503, 504}
_STATUS_NUMBERS = {401: errno.EACCES, 403: errno.EACCES, 404: errno.ENOENT, 410: errno.ENOENT}

NO_RANGES = "the server must honour ranges for a file to be read in parts. Download it, or put simplecache:: before it"


class RangesIgnored(Exception):
    """The server answered a request for a part with the whole file."""


async def new_session(**configured: Any) -> aiohttp.ClientSession:
    """For fsspec's `get_client`. The `client_kwargs` of the user's configuration come first."""
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS, sock_read=_SILENT_SECONDS)
    settings: dict[str, Any] = {"timeout": timeout, "middlewares": (_checking_ranges, _retrying), **configured}
    return aiohttp.ClientSession(**settings)


async def _retrying(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """Only a GET: some servers fail every HEAD, and fsspec follows a failed one with a GET."""
    for pause in _PAUSES if request.method == "GET" else ():
        try:
            response = await send(request)
        except aiohttp.ClientConnectorError:  # nothing listens there, which is more often a typo than an outage
            raise
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
            pass
        else:
            if response.status not in _PASSING:
                return response
            response.close()
            asked = response.headers.get("Retry-After", "")
            if asked.isdecimal():
                pause = max(pause, min(float(asked), _LONGEST_PAUSE))
        await asyncio.sleep(pause)
    return await send(request)


async def _checking_ranges(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """Stop before the whole file is downloaded in the place of each part."""
    wanted = request.headers.get("Range")
    if wanted is None:
        return await send(request)
    request.headers["Accept-Encoding"] = "identity"  # or the range would be one of the compressed bytes
    response = await send(request)
    if response.status == 200 and wanted != f"bytes=0-{(response.content_length or 0) - 1}":
        response.close()
        raise RangesIgnored
    return response


def explained(error: BaseException) -> BaseException:
    """What really went wrong. fsspec reports any failure to learn a file's size as FileNotFoundError."""
    if isinstance(error, FileNotFoundError) and error.__cause__:
        error = error.__cause__
    if isinstance(error, RangesIgnored):
        return OSError(errno.ESPIPE, NO_RANGES)
    if isinstance(error, aiohttp.TooManyRedirects):
        return OSError(errno.ELOOP, "the server redirects without end")
    if isinstance(error, aiohttp.ClientResponseError):
        advice = ". Try again later" if error.status in _PASSING else ""
        problem = f"the server answered {error.status} {error.message}{advice}"
        return OSError(_STATUS_NUMBERS.get(error.status, errno.EIO), problem)
    if isinstance(error, asyncio.TimeoutError):
        return OSError(errno.ETIMEDOUT, "the server does not answer. Try again later")
    if isinstance(error, aiohttp.ClientConnectorError):
        if isinstance(error.os_error, ConnectionRefusedError):
            return OSError(errno.ECONNREFUSED, f"{os.strerror(errno.ECONNREFUSED)}. Check the host and the port")
        return OSError(errno.EIO, str(error))  # its number may be one of TLS or of DNS, which mean something else here
    if isinstance(error, (aiohttp.ClientPayloadError, aiohttp.ClientConnectionError)):
        return OSError(errno.ECONNRESET, "the connection broke before the file had arrived. Try again")
    if isinstance(error, aiohttp.InvalidURL):
        return OSError(errno.EINVAL, "this is not a valid URL. In a password, write / as %2F, ? as %3F and # as %23")
    return error
