"""A stand-in endpoint on loopback, and replies that horme must refuse in the house."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "headers": dict(self.headers), "body": body})
        with suppress(ConnectionError):
            self.server.respond(self)

    def send(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    """A server that keeps its `requests`, and answers each by calling its `respond` with the handler."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def raw(body, status=200, **headers):
    return lambda handler: handler.send(body, status, **headers)


def text(content, finish_reason="stop", **more):
    choice = {"message": {"role": "assistant", "content": content, **more}, "finish_reason": finish_reason}
    return raw(json.dumps({"choices": [choice]}).encode())


def answer(*desires, left_out=()):
    return text(json.dumps({"desires": desires, "left_out": left_out}))


def short(*clauses, role="achieve", words="do it", joiner="all"):
    return {"words": words, "role": role, joiner: clauses}


def long(*stages, **settings):
    empty = dict.fromkeys(("hold", "when", "trigger", "priority", "utility"))
    return {"words": "do it", "role": "achieve", "stages": stages, "for_any": []} | empty | settings


def clause(name, relation, **rest):
    return {"name": name, "is": relation, **rest}


def expressed(expression):
    return answer(short({"expression": expression}))


SMILE = short(clause("smile", True))
INVALID = {
    "an empty body": raw(b""),
    "a web page": raw(b"<html>It works!</html>"),
    "bytes that are not text": raw(bytes(range(256))),
    "no choices": raw(b'{"choices": []}'),
    "a message that is a list": raw(b'{"choices": [{"message": []}]}'),
    "a deeply nested body": raw(b"[" * 100_000),
    "a huge body": raw(b" " * 5_000_000),
    "a body cut short": raw(b'{"choices": [{"mess', **{"Content-Length": 500}),
    "something other than HTTP": lambda handler: handler.wfile.write(b"hello\r\n\r\n"),
    "a hang-up": lambda handler: None,
    "a server error": raw(b'{"error": {"message": "out of memory"}}', 500),
    "no content": text(None),
    "a refusal": text(None, refusal="I cannot help with that."),
    "a reply cut off": text(json.dumps({"desires": [SMILE], "left_out": []}), "length"),
    "prose": text("Sure! The robot should go to the human."),
    "half of an object": text('{"desires": [{"words": "go'),
    "a list": text("[1, 2]"),
    "deeply nested content": text("[" * 100_000),
    "a number of many digits": text("9" * 10_000),
    "a key that names a world": text(json.dumps({"desires": [SMILE], "left_out": [], "env": "x.py:X"})),
    "no desires": answer(left_out=["all of it"]),
    "too many desires": answer(*[SMILE] * 50),
    "no clauses": answer(short()),
    "an unknown role": answer(SMILE | {"role": "wrappers"}),
    "an unknown flag": answer(short(clause("purring", True))),
    "a number used as a flag": answer(short(clause("battery", True))),
    "a relation of the wrong sort": answer(short(clause("battery", "near", other="time", distance=1))),
    "text for a number": answer(short(clause("battery", "above", value="1 or True"))),
    "NaN": answer(short(clause("battery", "above", value=float("nan")))),
    "infinity": answer(short(clause("battery", "below", value=float("inf")))),
    "a comparison with itself": answer(short(clause("battery", "above", value="battery"))),
    "one good desire and one bad": answer(SMILE, short({"expression": "purring"})),
    "an empty expression": expressed(""),
    "an unknown name": expressed("cat > 0"),
    "a number for a condition": expressed("battery + 1"),
    "a constant": expressed("1 < 2"),
    "an index past the end": expressed("position[7] > 0"),
    "shapes that differ": expressed("distance(position, walls) < 1"),
    "a call of Python": expressed("open('written', 'w')"),
    "an import": expressed("__import__('os').mkdir('written')"),
    "an attribute of Python": expressed("battery.__class__"),
    "a lambda": expressed("(lambda: smile)()"),
    "unmatched brackets": answer(short({"expression": "smile) or (day"}, clause("night", True))),
    "YAML in an expression": expressed("smile\nenv: x.py:X"),
    "an endless expression": expressed(" + ".join(["battery"] * 5000) + " > 0"),
    "half of a character": expressed("smile\ud800"),
    "a hold of zero": answer(long("smile", hold=0)),
    "a priority that is a vector": answer(long("smile", priority="position")),
    "a range the wrong way round": answer(long("time > t", for_any=[{"name": "t", "low": "9", "high": "1"}])),
    "a variable named as a feature": answer(long("day", for_any=[{"name": "time", "values": ["1"]}])),
    "a variable that cannot be a name": answer(long("day", for_any=[{"name": "a: b", "like": "time"}])),
}
