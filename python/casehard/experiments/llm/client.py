"""Sends requests through the openai SDK, and copes with what real servers do."""

import asyncio
import json
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from casehard._support.errors import optional_module
from casehard._support.types import Progress
from casehard.experiments.llm.replies import BadReply, parsed_reply
from casehard.experiments.llm.server import (
    KEY_VARIABLE,
    LLMError,
    Request,
    Server,
    api_key,
    without_key,
)

# From the strictest form of answer to none. DeepSeek refuses the first.
_FORMATS = ("json_schema", "json_object", None)
_ADVICE = {
    401: f"Check {KEY_VARIABLE}.",
    402: "The account has no credit.",
    403: f"Check {KEY_VARIABLE}.",
    404: "Check the address, and the model's name, which may have been retired.",
}
_SHORTEN = "Give the server a longer context, or send fewer examples."
_OWN_HEADERS = ("accept", "authorization", "content-", "host", "user-agent", "x-stainless-raw")


class Conversation:
    def __init__(self, server: Server, progress: Progress) -> None:
        self.server, self.progress = server, progress
        self.openai = optional_module("openai", "llm")
        self.format = 0
        self.done = 0

    def run(self, requests: Sequence[Request], stop: threading.Event) -> list[Any]:
        try:
            return asyncio.run(self._all(requests, stop))
        except TimeoutError:
            # A busy server can send blank lines for ever, so no read timeout would fire.
            raise LLMError(
                f"{self.server.url} gave {self.done} of {len(requests)} answers before the "
                f"deadline of {self.server.deadline:g} s."
            ) from None
        except OSError as error:
            raise LLMError(f"cannot write the cache or transcript: {error}.") from None

    async def _all(self, requests: Sequence[Request], stop: threading.Event) -> list[Any]:
        key = api_key()

        async def only_own_headers(request: Any) -> None:
            """The SDK adds OpenAI's keys, organisation and custom headers from the environment."""
            for name in [
                name for name in request.headers if not name.lower().startswith(_OWN_HEADERS)
            ]:
                del request.headers[name]
            request.headers["Authorization"] = f"Bearer {key or 'none'}"

        # A redirect would send the plant's data somewhere that the user did not name.
        http = self.openai.DefaultAsyncHttpxClient(
            follow_redirects=False, event_hooks={"request": [only_own_headers]}
        )
        self.client = self.openai.AsyncOpenAI(
            base_url=self.server.url,
            api_key="none",
            http_client=http,
            timeout=self.server.deadline + 1,
        )
        self.slots = asyncio.Semaphore(self.server.concurrency)
        async with self.client, asyncio.timeout(self.server.deadline):
            tasks = [asyncio.create_task(self._answer(request)) for request in requests]
            try:
                pending = set(tasks)
                while pending and not stop.is_set():
                    finished, pending = await asyncio.wait(
                        pending, timeout=0.05, return_when=asyncio.FIRST_EXCEPTION
                    )
                    self.done += len([task.result() for task in finished])
                    if self.progress:
                        self.progress(self.done / len(tasks))
                return [] if pending else [task.result() for task in tasks]
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def _answer(self, request: Request) -> Any:
        with suppress(BadReply):
            answer = parsed_reply(self.server.recall(request), request.schema)
            self.server.usage.cached += 1
            return answer
        async with self.slots:
            for _ in range(self.server.retries + 1):
                try:
                    answer = parsed_reply(await self._content(request), request.schema)
                except BadReply as error:
                    fault = error
                else:
                    self.server.remember(request, answer)
                    return answer
        raise LLMError(
            f"{self.server.model} gave {self.server.retries + 1} bad replies in a row. In "
            f"the last, {fault}."
        )

    async def _content(self, request: Request) -> object:
        text = without_key(await self._post(request))
        try:
            reply = json.loads(text)
            message, usage = reply["choices"][0]["message"], reply.get("usage") or {}
            read, written = (
                int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")
            )
            thoughts = message.get("reasoning") or message.get("reasoning_content")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            self.server.record({"messages": request.messages, "error": text[:2000]})
            raise BadReply(f"the body is no chat completion: {text.strip()[:80]!r}") from None
        self.server.usage.prompt_tokens += read
        self.server.usage.completion_tokens += written
        self.server.record(
            {
                "messages": request.messages,
                "reply": message.get("content"),
                "reasoning": thoughts,
                "usage": usage,
            }
        )
        # No tokenizer joins a word, a few digits or a run of marks with its neighbours.
        fewest = sum(
            len(re.findall(r"[^\W\d_]+|\d{1,3}|[^\w\s]+", m["content"])) for m in request.messages
        )
        if 500 <= read < 0.8 * fewest:
            raise LLMError(
                f"the server read {read} tokens of a prompt of over {0.8 * fewest:.0f}, so "
                f"it cut the prompt. {_SHORTEN}"
            )
        return message.get("content")

    async def _post(self, request: Request) -> str:
        """The SDK itself retries 408, 409, 429 and 5xx, and obeys Retry-After."""
        server = self.server
        # Reasoning models refuse these fields, so they are sent only if set.
        options = {
            name: value
            for name in ("temperature", "max_tokens")
            if (value := getattr(server, name)) is not None
        }
        while True:
            kind = _FORMATS[tried := self.format]
            schema = (
                {"json_schema": {"name": "answer", "strict": True, "schema": request.schema}}
                if kind == "json_schema"
                else {}
            )
            form = {"response_format": {"type": kind, **schema}} if kind else {}
            server.usage.requests += 1
            try:
                create = self.client.chat.completions.with_raw_response.create
                return str(
                    (
                        await create(
                            model=server.model, messages=request.messages, **form, **options
                        )
                    ).text
                )
            except self.openai.APIConnectionError as error:
                raise LLMError(
                    without_key(f"cannot reach {server.url}: {error.__cause__ or error}.")
                ) from None
            except self.openai.APIStatusError as error:
                status, body = (
                    error.status_code,
                    " ".join(without_key(error.response.text).split())[:300],
                )
            server.record({"messages": request.messages, "error": f"{status}: {body}"})
            too_long = re.search("context|too long", body, re.IGNORECASE)
            if status not in (400, 422) or too_long or kind is None:
                raise LLMError(
                    (
                        f"{server.url} answered {status}: {body} "
                        f"{_SHORTEN if too_long else _ADVICE.get(status, '')}"
                    ).strip()
                )
            self.format = max(self.format, tried + 1)
