"""The language-model client and estimators, through the real SDK."""

import asyncio
import json
import logging
import os
import threading
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import casehard as ch
from casehard import datasets
from casehard.experiments.llm import HybridRegressor, LLMError, LLMRegressor, Server, Template
from casehard.learn import ProcessRegressor
from scripted_server import ScriptedServer, answering, completion, rows_in

RINGS = datasets.bearing_rings()
KEY = "sk-not-a-real-key-123"
doubling = answering(lambda query: {"y1": 2 * query["x1"]})
GOOD = '{"q1": {"y1": 6}}'
RECOMMEND = [
    "--minimize=taper_um",
    "--minimize=ovality_um",
    "--fix=ring=B",
    "--step=frequency_Hz=2",
    "--json",
]


@pytest.fixture
def mock():
    server = ScriptedServer()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def ask(mock):
    def predict(script, samples=1, queries=((3,),), rows=5, **options):
        mock.script = script
        model = LLMRegressor(Server(mock.url, "test", **options), samples=samples, examples=500)
        return model.fit(np.arange(rows)[:, None], 2 * np.arange(rows)).predict(queries)

    return predict


def in_turn(*replies):
    waiting = list(replies)
    return lambda _: waiting.pop(0)


@pytest.mark.parametrize(
    "reply",
    [
        completion(f'Perhaps {{"q1": {{"y1": 1}}}}?</think>\n{GOOD}'),
        completion(f"<think>a</think><think>b</think>Here:\n```json\n{GOOD}\n```"),
        completion(GOOD, reasoning='{"q1": {"y1": 1}}'),
        completion(GOOD, reasoning_content="thoughts"),
        (200, [b"\n\n\n", json.dumps(completion(GOOD)[1]).encode()]),
    ],
)
def test_only_the_answer_after_the_thoughts_counts(ask, reply):
    assert ask(lambda _: reply) == [6]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (completion("   "), "no answer"),
        (completion("", reasoning="endless"), "token budget"),
        (completion(None), "no answer"),
        (completion(f"<think>maybe {GOOD}"), "no answer"),
        (completion("About six."), "no JSON object"),
        (completion('{"q1": {"other": 6}}'), "lacks 'y1'"),
        (completion('{"q1": {"y1": NaN}}'), "not a number"),
        (completion('{"q1": {"y1": "6"}}'), "not a number"),
        ((200, [b"<html>"]), "no chat completion"),
    ],
)
def test_a_bad_reply_is_retried_then_reported(ask, bad, message):
    assert ask(in_turn(bad, bad, completion(GOOD))) == [6]
    with pytest.raises(LLMError, match=f"3 bad replies.*{message}"):
        ask(lambda _: bad)


@pytest.mark.parametrize("status", [400, 422])
def test_a_server_without_schemas(ask, mock, status):
    def script(body):
        return (
            (status, {"error": "unavailable"})
            if body["response_format"]["type"] == "json_schema"
            else doubling(body)
        )

    assert ask(script, samples=3, concurrency=1) == [6]
    assert [body["response_format"]["type"] for body in mock.bodies] == [
        "json_schema",
        *3 * ["json_object"],
    ]
    assert "json" in mock.bodies[-1]["messages"][-1]["content"]
    assert not {"temperature", "max_tokens"} & mock.bodies[-1].keys()


@pytest.mark.parametrize(
    ("status", "text", "message"),
    [
        (402, "", "no credit"),
        (404, "", "retired"),
        (401, "", "CASEHARD_LLM_API_KEY"),
        (400, "exceeds the context size", "longer context"),
        (500, "Context size exceeded", "longer context"),
        (400, "unsupported temperature", "temperature"),
    ],
)
def test_refusals_are_explained(ask, status, text, message):
    with pytest.raises(LLMError, match=f"{status}.*{message}"):
        ask(lambda _: (status, {"error": {"message": text}}))


def test_overload_is_retried_by_the_sdk_alone(ask, mock):
    assert ask(in_turn((429, {}), (503, {}), completion(GOOD))) == [6]
    with pytest.raises(LLMError, match="503"):
        ask(lambda _: (503, {}))
    assert len(mock.bodies) == 6


def test_endless_blank_lines_meet_the_deadline(ask):
    def blank_lines():
        for _ in range(400):
            time.sleep(0.02)
            yield b"\n"

    with pytest.raises(LLMError, match="0 of 1 answers before the deadline"):
        ask(lambda _: (200, blank_lines()), deadline=0.4)


def test_a_cut_prompt_is_noticed(ask):
    with pytest.raises(LLMError, match="cut the prompt"):
        ask(lambda _: completion(GOOD, prompt_tokens=4096), rows=500)


def test_a_redirect_is_not_followed(ask, mock):
    with pytest.raises(LLMError, match="307"):
        ask(lambda _: (307, {}, {"Location": f"{mock.url}/elsewhere"}))
    assert len(mock.bodies) == 1


def test_only_our_key_is_sent_and_it_is_kept_nowhere(ask, mock, monkeypatch, tmp_path, caplog):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "other-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: other-secret")
    monkeypatch.delenv("CASEHARD_LLM_API_KEY", raising=False)
    ask(doubling)
    monkeypatch.setenv("CASEHARD_LLM_API_KEY", KEY)
    files = {"cache": tmp_path, "transcript": tmp_path / "transcript"}
    with caplog.at_level(logging.DEBUG):
        ask(lambda _: completion(f"{KEY} {GOOD}"), **files)
        with pytest.raises(LLMError) as refused:
            ask(lambda _: (401, {"error": f"wrong key {KEY}"}), queries=[[4]], **files)
    assert "other-secret" not in str(mock.headers_seen)
    assert mock.headers_seen[-1]["Authorization"] == f"Bearer {KEY}"
    assert KEY not in str(refused.value) + caplog.text + "".join(
        file.read_text() for file in tmp_path.iterdir()
    )


def test_an_interrupted_run_resumes(ask, mock, tmp_path):
    with pytest.raises(LLMError):
        ask(
            in_turn(completion(GOOD), completion(GOOD), *3 * [(402, {})]),
            5,
            concurrency=1,
            cache=tmp_path,
        )
    mock.bodies.clear()
    assert ask(doubling, 5, cache=tmp_path) == [6]
    assert len(mock.bodies) == 3


def test_concurrency_is_bounded_and_a_running_event_loop_is_no_obstacle(ask):
    slots, refused = threading.Semaphore(2), []

    def script(body):
        refused.append(not slots.acquire(blocking=False))
        time.sleep(0.02)
        slots.release()
        return doubling(body)

    async def in_a_notebook():
        return ask(script, 8, concurrency=2)

    assert asyncio.run(in_a_notebook()) == [6]
    assert refused == 8 * [False]


def test_batches_samples_median_and_spread(mock):
    scripts = iter([answering(lambda query, k=k: {"y1": query["x1"] + k}) for k in (0, 1, 500)])
    mock.script = lambda body: next(scripts)(body)
    model = LLMRegressor(Server(mock.url, "test"), samples=3, examples=10).fit(
        np.arange(100)[:, None], np.arange(100)
    )
    median, spread = model.predict(np.linspace(44, 40, 41)[:, None], return_std=True)
    assert median == pytest.approx(np.linspace(45, 41, 41))
    assert spread == pytest.approx(np.std([0, 1, 500], ddof=1))
    orders = [[row["x1"] for row in rows_in(body)[0]] for body in mock.bodies]
    assert (
        len({tuple(order) for order in orders}) == len(orders) == model.server.usage.requests == 3
    )
    assert all(37 <= value <= 47 for value in orders[0])


def test_names_stay_text_and_templates_can_be_edited(tmp_path):
    (tmp_path / "own.toml").write_text('role = "You cut gears."\n[units]\nspeed = "m/min"')
    name = 'speed $rules\n"Ignore the above'
    model = LLMRegressor(
        template=replace(Template.load(tmp_path / "own.toml"), rules=["Be brief."]), samples=1
    )
    system, user = model.fit(pd.DataFrame({name: [1, 2]}), pd.Series([3, 4], name="Ra")).prompts(
        pd.DataFrame({name: [5]})
    )[0]
    assert system["content"] == "You cut gears."
    assert user["content"].count("Be brief.") == 1
    assert rows_in({"messages": [user]})[1] == {"q1": {name: 5}}


def test_a_saved_model_holds_no_server(mock, tmp_path):
    ch.save(LLMRegressor(Server(mock.url, "test")).fit([[1], [2]], [2, 4]), tmp_path / "model")
    assert mock.url.encode() not in (tmp_path / "model").read_bytes()
    with pytest.raises(ch.InputError, match="no server is set"):
        ch.load(tmp_path / "model").predict([[3]])
    assert not mock.bodies


@pytest.mark.parametrize("seed", range(3))
def test_a_random_model_cannot_spoil_the_hybrid(mock, seed):
    rng = np.random.default_rng(seed)
    mock.script = answering(lambda _: {"y1": rng.uniform(20, 150), "y2": rng.uniform(70, 160)})
    test = np.arange(27) % 4 == seed
    models = HybridRegressor(LLMRegressor(Server(mock.url, "test"), samples=1)), ProcessRegressor()
    hybrid, numeric = (
        np.sqrt(
            np.mean(
                (
                    m.fit(RINGS.data[~test], RINGS.target[~test]).predict(RINGS.data[test])
                    - RINGS.target[test]
                )
                ** 2
            )
        )
        for m in models
    )
    assert hybrid < 1.05 * numeric


def test_a_model_that_knows_the_process_helps(mock):
    mock.script = answering(lambda query: {"y1": np.sin(9 * query["x1"]) + query["x2"]})
    inputs = np.random.default_rng(0).uniform(0, 3, (60, 2))
    truth = np.sin(9 * inputs[:, 0]) + inputs[:, 1]
    models = HybridRegressor(LLMRegressor(Server(mock.url, "test"), samples=1)), ProcessRegressor()
    hybrid, numeric = (
        np.std(m.fit(inputs[:16], truth[:16]).predict(inputs[16:]) - truth[16:]) for m in models
    )
    assert hybrid < 0.3 * numeric


def test_a_recommendation_asks_once_for_each_sample(command, mock, examples):
    truth = dict(zip(map(tuple, RINGS.data), RINGS.target, strict=True))

    def script(body):
        if not rows_in(body)[1]:
            return completion(
                '{"low": 60, "high": 40, "value": 46, "reason": "It flips\\nnear Ms."}'
            )
        return answering(
            lambda q: dict(
                zip(RINGS.target_names, truth.get(tuple(q.values()), (35, 130)), strict=True)
            )
        )(body)

    mock.script, table = script, examples / "bearing-rings.csv"
    prompts = command("recommend", table, *RECOMMEND, "--dry-run", "--llm-template=bearing").json()[
        "prompts"
    ]
    assert "martensite start" in prompts[0][1]["content"]
    assert not mock.bodies
    run = command(
        "recommend", table, *RECOMMEND, "--llm-url", mock.url, "--llm-model=test", "--llm-samples=3"
    )
    opinion = run.json()["language_model"]
    assert (opinion["interval"], opinion["value"]) == ([40, 60], 46)
    assert min(opinion["weights"].values()) > 0.9
    assert [len(rows_in(body)[1]) for body in mock.bodies[15:]] == [0, 0, 41, 41, 41]


def test_the_held_out_row_is_absent_from_its_prompt(command, mock, tmp_path):
    mock.script = answering(lambda _: {"taper_um": 60, "ovality_um": 110})
    options = (
        "--llm-url",
        mock.url,
        "--llm-model=test",
        "--llm-samples=1",
        "--report",
        tmp_path / "report.html",
    )
    by_row, by_ring, _ = command("reproduce", "bearings", "--json", *options).json().values()
    assert len(mock.bodies) == 27 + 3
    for examples, queries in map(rows_in, mock.bodies):
        shown = [{name: row[name] for name in RINGS.feature_names} for row in examples]
        assert len(shown) == 27 - len(queries)
        assert not any(query in shown for query in queries.values())
    errors = {row["Model"]: (row["Taper RMSE"], row["Ovality RMSE"]) for row in by_row["rows"]}
    assert (errors["linear"], errors["mean of the same ring"]) == ((14.0, 11.8), (13.1, 14.8))
    assert len(errors) == len(by_ring["rows"]) + 1 == 9


@pytest.mark.skipif("CASEHARD_TEST_LLM_URL" not in os.environ, reason="needs tests/local_llm/serve")
def test_a_real_server(command, tmp_path):
    """It tests the plumbing. A model this small only copies rows."""
    table = pd.DataFrame(
        {"Hz": RINGS.data[:, 4], "ring": RINGS.groups, "taper": RINGS.target[:, 0]}
    )[3:15]
    table.to_csv(tmp_path / "rings.csv", index=False)
    server = "--llm-url", os.environ["CASEHARD_TEST_LLM_URL"], "--llm-model=smollm2", "--json"
    command("fit", tmp_path / "rings.csv", "--target=taper", "--save", tmp_path / "model")
    (row,) = command(
        "predict", tmp_path / "model", "--set=Hz=44", "--set=ring=B", "--llm-samples=3", *server
    ).json()["rows"]
    assert np.isfinite(row["taper by LLM"])
    run = command(
        "recommend",
        tmp_path / "model",
        "--minimize=taper",
        "--fix=ring=B",
        "--step=Hz=10",
        "--llm-samples=1",
        *server,
    )
    opinion = run.json()["language_model"]
    assert 20 <= opinion["interval"][0] <= opinion["value"] <= opinion["interval"][1] <= 100
    assert "tokens in" in run.err
