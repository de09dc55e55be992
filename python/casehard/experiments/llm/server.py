"""Where the language model is, and the record of what was asked."""

import hashlib
import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from casehard._support.errors import InputError, instance, number, whole_number
from casehard._support.files import write_text
from casehard._support.types import PathLike, Progress

KEY_VARIABLE = "CASEHARD_LLM_API_KEY"


class LLMError(InputError):
    """The server failed, or kept giving bad replies. No number is ever made up in their place."""


class Request(NamedTuple):
    messages: list[dict[str, str]]
    schema: dict[str, Any]
    sample: int = 0
    """Tells apart samples whose prompts happen to be the same."""


@dataclass
class Usage:
    requests: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass(frozen=True)
class Server:
    """`url` is the base, such as "http://localhost:11434/v1". There is no default server or model.

    The key, if one is needed, comes from the environment variable CASEHARD_LLM_API_KEY. `deadline`
    is in seconds, for each call as a whole. Good replies are kept in the folder `cache`, so that an
    interrupted run resumes. Every exchange is added to the JSON Lines file `transcript`.
    """

    url: str
    model: str
    _: KW_ONLY
    concurrency: int = 4
    deadline: float = 900
    retries: int = 2
    temperature: float | None = None
    max_tokens: int | None = None
    cache: PathLike | None = None
    transcript: PathLike | None = None
    usage: Usage = field(default_factory=Usage, compare=False, repr=False)

    def __post_init__(self) -> None:
        try:
            address = urlsplit(instance("url", self.url, str))
            sound = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            sound = False
        if not sound or "@" in address.netloc or address.query:
            raise InputError(
                "the server's address must be like http://localhost:8080/v1, with any key "
                f"in {KEY_VARIABLE}."
            )
        if not instance("model", self.model, str):
            raise InputError("name the server's model.")
        whole_number("concurrency", self.concurrency, 1, 64)
        whole_number("retries", self.retries, 0, 10)
        number("deadline", self.deadline, 0.01, 1e6, "seconds")

    def __deepcopy__(self, memo: object) -> "Server":
        """Clones of an estimator share the token counts."""
        return self

    def ask(self, requests: Sequence[Request], progress: Progress = None) -> list[Any]:
        """A checked answer for each request."""
        from casehard.experiments.llm.client import Conversation

        stop = threading.Event()
        # In a thread of its own, since a notebook's thread has an event loop running already.
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(Conversation(self, progress).run, requests, stop).result()
            finally:
                stop.set()

    def _cache_file(self, request: Request) -> Path | None:
        identity = json.dumps([self.url.rstrip("/"), self.model, self.temperature, *request])
        return (
            None
            if self.cache is None
            else Path(self.cache) / f"{hashlib.sha256(identity.encode()).hexdigest()}.json"
        )

    def recall(self, request: Request) -> str | None:
        file = self._cache_file(request)
        return (
            file.read_text(encoding="utf-8", errors="replace") if file and file.is_file() else None
        )

    def remember(self, request: Request, answer: Any) -> None:
        if file := self._cache_file(request):
            file.parent.mkdir(parents=True, exist_ok=True)
            write_text(file, json.dumps(answer))

    def record(self, entry: dict[str, Any]) -> None:
        if self.transcript is not None:
            with Path(self.transcript).open("a", encoding="utf-8") as file:
                file.write(without_key(json.dumps(entry)) + "\n")


def api_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} has a character that no key has.")
    return key


def without_key(text: str) -> str:
    """Servers echo a key in their errors. One of under eight characters is a placeholder, and stays."""
    return text.replace(key, "[key]") if len(key := api_key()) >= 8 else text
