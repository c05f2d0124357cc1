"""Addresses as they may be printed or saved: with no password, token or signature."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

_HIDDEN = "***"
_START = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{1,30}):[/\\]{1,2}")  # with one slash, a URL that went through Path
_CREDENTIALS = re.compile(
    r"""(?:
        [^/\\?#]{1,4096}  # as a URL's grammar has them
        | (?!arn:) [^/\\?#:@\[]{2,256} : (?!:|[0-9]+[/\\?#]) [^@]{1,4096}  # a password with a raw /, ? or #
    )(?=@)""",
    re.VERBOSE,
)
_PARAMETERS = re.compile(r"[?#](.+)", re.DOTALL)
_URL_IN_TEXT = re.compile(_START.pattern + r"""\S*[^\s.,:;'")\]>]""")
_WEB = ("http", "https")


def redacted(address: str) -> str:
    """The address with *** for its user and password, and for its query. A local path stays as it is.

    Any parameter can be a secret, and so can a user's name, so none is kept.
    """
    pieces, done = [], 0
    for start, stop in _secret_spans(address):
        pieces += [address[done:start], _HIDDEN]
        done = stop
    return "".join([*pieces, address[done:]])


def redacted_text(text: str, addresses: Iterable[str] = ()) -> str:
    """Prose, with each URL in it redacted. A URL ends at a space, unless it is one of `addresses`."""
    return _URL_IN_TEXT.sub(lambda found: redacted(found[0]), without_secrets(text, addresses))


def without_secrets(text: str, addresses: Iterable[str]) -> str:
    """Any text, with only the secrets of these addresses hidden, also where Python or JSON has quoted them."""
    replacements = {}
    for address in addresses:
        for start, stop in _secret_spans(address):
            secret = address[start:stop]
            is_query = stop == len(address)
            before, after = (address[start - 1], "") if is_query else ("", "@")  # so that a short one matches no prose
            for spelling in (secret, repr(secret)[1:-1], repr('"' + secret)[2:-1], json.dumps(secret)[1:-1]):
                replacements[before + spelling + after] = before + _HIDDEN + after
            if not is_query and "/" in secret:  # a client takes what precedes the slash for a host or a bucket
                replacements[secret.partition("/")[0]] = _HIDDEN
    for secret in sorted(replacements, key=len, reverse=True):
        text = text.replace(secret, replacements[secret])
    return text


def _secret_spans(address: str) -> list[tuple[int, int]]:
    """In order. A chain such as zip://a::https://host/a.zip has several URLs."""
    spans: list[tuple[int, int]] = []
    position = 0
    while found := _START.search(address, position):
        is_web, position = found[1].lower().endswith(_WEB), found.end()
        credentials = _CREDENTIALS.match(address, position)
        if credentials and (is_web or ":" in credentials[0]):  # abfs://container@account holds no secret
            spans.append(credentials.span())
            position = credentials.end()
        link_end = address.find("::", position)
        link_end = len(address) if is_web or link_end < 0 else link_end
        parameters = _PARAMETERS.search(address, position, link_end)
        if parameters and (is_web or "=" in parameters[1]):  # in a store, ? and # can be part of a name
            return [*spans, (parameters.start(1), len(address))]
        position = link_end
    return spans
