"""One question to an OpenAI-compatible endpoint, with a JSON answer that fits a schema.

`http.client` follows no redirect and uses no proxy, so a request and its key go to the named host alone.
"""

import http.client
import json
import logging
import os
import re
import socket
import threading
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from horme.errors import HormeError
from horme.purpose.errors import quoted

TIMEOUT = 120.0  # seconds, for the whole exchange
LONGEST_TIMEOUT = 86_400
MAX_REPLY_BYTES = 256 * 2**10
MAX_TOKENS = 4096  # some models think before they answer, and that counts
SHORTEST_SECRET = 8  # local servers take any word for a key, and an answer may hold that word too

_EXAMPLE = "http://127.0.0.1:8080/v1"
_PLAIN = re.compile(r"[!-~]+")
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class ReplyError(HormeError):
    """The endpoint answered, but with something that cannot be used."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"The model's reply cannot be used: {cause.rstrip('.')}. The purpose is unchanged. "
            "Reword the sentence, or try another model."
        )


class Endpoint:
    """Where to ask. What is not given comes from HORME_ENDPOINT, HORME_MODEL and HORME_API_KEY."""

    def __init__(
        self,
        url: str | None = None,
        model: str | None = None,
        *,
        key: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self.model = model or os.environ.get("HORME_MODEL")
        self.timeout = TIMEOUT if timeout is None else timeout
        self._key = (key or os.environ.get("HORME_API_KEY", "")).strip()
        self._locate((url or os.environ.get("HORME_ENDPOINT", "")).strip())
        if self._key and not _PLAIN.fullmatch(self._key):
            raise HormeError("The API key holds a space or a character that is not ASCII. Copy it again.")
        if not 0 < self.timeout <= LONGEST_TIMEOUT:
            raise HormeError(f"The timeout is {timeout}. Give seconds above 0, up to {LONGEST_TIMEOUT:,}.")

    def __repr__(self) -> str:
        return f"Endpoint({self.url!r}, {self.model!r})"

    def ask(self, messages: Sequence[Mapping[str, str]], schema: Mapping[str, Any]) -> Any:
        """The model's answer. It is checked here, since a server may ignore the schema."""
        request = ({"model": self.model} if self.model else {}) | {
            "messages": messages,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "desires", "strict": True, "schema": schema},
            },
            "max_completion_tokens": MAX_TOKENS,
        }
        if self._key and not self._is_secure and self._host not in ("localhost", "127.0.0.1", "::1"):
            logging.getLogger("horme").warning(f"The API key goes to {self.url} unencrypted. Prefer https.")
        status, body = self._post(request | {"temperature": 0})
        if status == 400 and "temperature" in body:  # some hosted models allow only their default
            status, body = self._post(request)
        if status != 200:
            raise self._fault(*self._complaint(status, body))
        return _checked(self._content(body), schema)

    def _locate(self, url: str) -> None:
        if not url:
            raise HormeError(
                "No endpoint is set, so nothing was sent. Give --endpoint or set HORME_ENDPOINT to an "
                f"OpenAI-compatible server, such as {_EXAMPLE}."
            )
        # No message repeats the address as given: a faulty one may hold a secret.
        unreadable = HormeError(f"The endpoint is not an http or https address. Write it like {_EXAMPLE}.")
        try:
            parts = urlsplit(url)
            self._port = parts.port
        except ValueError:
            raise unreadable from None
        if parts.scheme not in ("http", "https") or not parts.hostname or not _PLAIN.fullmatch(url):
            raise unreadable
        if "@" in parts.netloc:
            raise HormeError("The endpoint holds a user name or password. Put the key in HORME_API_KEY.")
        path = (parts.path.rstrip("/") or "/v1").removesuffix("/chat/completions") + "/chat/completions"
        self._host, self._is_secure = parts.hostname, parts.scheme == "https"
        self._target = f"{path}?{parts.query}" if parts.query else path
        self.url = f"{parts.scheme}://{parts.netloc}{path}"

    def _post(self, request: Mapping[str, Any]) -> tuple[int, str]:
        headers = {"Content-Type": "application/json", "User-Agent": "horme"}
        headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
        link = http.client.HTTPSConnection if self._is_secure else http.client.HTTPConnection
        connection = link(self._host, self._port or link.default_port, timeout=self.timeout)
        late, wires = threading.Event(), list[socket.socket]()

        def hang_up() -> None:
            late.set()
            with suppress(OSError, IndexError):
                socket.socket.shutdown(wires[0], socket.SHUT_RDWR)

        # A socket's own timeout starts again with each byte, so a trickle would never end.
        alarm = threading.Timer(self.timeout, hang_up)
        alarm.start()
        try:
            with closing(connection):
                connection.connect()
                wires.append(connection.sock)
                if not late.is_set():
                    connection.request("POST", self._target, json.dumps(request).encode(), headers)
                    with connection.getresponse() as response:
                        status, body = response.status, response.read(MAX_REPLY_BYTES + 1)
        except TimeoutError:
            late.set()
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            if not late.is_set():
                cause = self._shown(getattr(error, "strerror", None) or str(error))
                raise self._fault(f"did not answer: {cause}", "Check the address and the server") from None
        finally:
            alarm.cancel()
        if late.is_set():
            raise self._fault(f"took over {self.timeout:g} s", "Raise --timeout, or use a quicker model")
        if len(body) > MAX_REPLY_BYTES:
            raise self._fault(f"sent over {MAX_REPLY_BYTES:,} bytes", "Check the address and the model")
        return status, body.decode(errors="replace")

    def _complaint(self, status: int, body: str) -> tuple[str, str]:
        if 300 <= status < 400:
            return f"answered {status}, a redirect, which horme does not follow", "Give the final address"
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            body = str(json.loads(body)["error"]["message"])
        remedy = "Check HORME_API_KEY" if status in (401, 403) else "Check the address, model and server"
        return f"answered {status}: {self._shown(body)}", remedy

    def _content(self, body: str) -> str:
        try:
            choice = json.loads(body)["choices"][0]
            content, refusal = choice["message"].get("content"), choice["message"].get("refusal")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._fault(f"sent no chat completion: {self._shown(body)}", "Check the address") from None
        if refusal:
            raise ReplyError(f"it declined, saying {self._shown(str(refusal))}")
        if choice.get("finish_reason") == "length":
            raise ReplyError("it ran on until it was cut off")
        if not isinstance(content, str):
            raise ReplyError("it holds no text")
        if len(self._key) >= SHORTEST_SECRET and self._key in content:
            raise ReplyError("it holds the API key")
        return content

    def _shown(self, text: str) -> str:
        """A server's words, which may repeat the key."""
        return quoted(text.replace(self._key, "[key]") if self._key else text, 200)

    def _fault(self, cause: str, remedy: str) -> HormeError:
        return HormeError(f"{self.url} {cause}. The purpose is unchanged. {remedy}.")


def _checked(content: str, schema: Mapping[str, Any]) -> Any:
    fenced = _FENCE.fullmatch(content.strip())
    try:
        answer = json.loads(fenced[1] if fenced else content)
        fault = best_match(Draft202012Validator(schema).iter_errors(answer))
    except (ValueError, RecursionError):
        raise ReplyError(f"{quoted(content)} is not JSON") from None
    if fault:
        raise ReplyError(f"{quoted(fault.instance, 120)} at {fault.json_path} does not fit the schema")
    return answer
