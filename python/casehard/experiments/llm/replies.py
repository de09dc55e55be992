"""Checks a reply against its schema here, since servers can ignore one."""

import json
import re
from collections.abc import Mapping
from typing import Any


class BadReply(Exception):
    """Worth asking again."""


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def parsed_reply(content: object, schema: Mapping[str, Any]) -> Any:
    """The last JSON object after the model's thoughts that fits the schema."""
    answer = content.rpartition("</think>")[2] if isinstance(content, str) else ""
    if not answer.strip() or "<think>" in answer:
        raise BadReply("it has no answer; a thinking model may have used up its token budget")
    fault, found, end = BadReply(f"it has no JSON object: {answer.strip()[:80]!r}"), [], 0
    for start in [match.start() for match in re.finditer("{", answer)][:200]:
        try:
            if start >= end:
                value, end = json.JSONDecoder().raw_decode(answer, start)
                found.append(_checked(value, schema, "the answer"))
        except BadReply as error:
            fault = error
        except (ValueError, RecursionError):
            continue
    if not found:
        raise fault
    return found[-1]


def _checked(value: Any, schema: Mapping[str, Any], name: str) -> Any:
    if schema["type"] == "object":
        if missing := [
            key for key in schema["properties"] if not isinstance(value, dict) or key not in value
        ]:
            raise BadReply(f"{name} lacks {missing[0]!r}")
        return {
            key: _checked(value[key], part, repr(key)) for key, part in schema["properties"].items()
        }
    if schema["type"] == "string":
        if not isinstance(value, str):
            raise BadReply(f"{name} is not text")
        return value
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e100:
        raise BadReply(f"{name} = {str(value)[:40]!r} is not a number")
    if value not in schema.get("enum", [value]):
        raise BadReply(f"{name} = {value} is not among the values offered")
    return value
