"""A chat-completions server on loopback, whose behaviour a test writes."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def rows_in(body):
    """The examples, and the queries by name."""
    text = body["messages"][-1]["content"]
    examples = [
        json.loads(line) for line in re.findall(r'^\{"(?!q1|low|value).*', text, re.MULTILINE)
    ]
    return examples, {
        name: json.loads(row) for name, row in re.findall(r"^(q\d+): (.*)", text, re.MULTILINE)
    }


def completion(content, prompt_tokens=100, **message):
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10}
    return 200, {
        "choices": [{"message": {"role": "assistant", "content": content, **message}}],
        "usage": usage,
    }


def answering(model):
    """A script under which model(query) gives each query's responses."""
    return lambda body: completion(
        json.dumps({name: model(row) for name, row in rows_in(body)[1].items()})
    )


class ScriptedServer(ThreadingHTTPServer):
    """script(body) gives a status, a JSON body or an iterator of bytes, and perhaps headers."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.bodies, self.headers_seen = None, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that gives up closes its connection."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.headers_seen.append(dict(self.headers))
        status, reply, *headers = self.server.script(body)
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Retry-After-Ms": "1",
            **dict(*headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [json.dumps(reply).encode()] if isinstance(reply, dict) else reply:
            self.wfile.write(chunk)

    def log_message(self, *arguments):
        pass
