"""The library inside someone else's program: threads, forks, silence, memory and Ctrl-C."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import casehard as ch
from cases import LOADS, STEEL
from everyday import CALLS


@pytest.fixture(scope="module")
def expected():
    return {name: call(1) for name, call in CALLS.items()}


@pytest.mark.parametrize("name", CALLS)
def test_any_thread_count_gives_the_same_bits(name, expected):
    assert np.array_equal(CALLS[name](3), expected[name])


def test_everything_from_several_threads_at_once(expected):
    names = [name for name in CALLS for _ in range(3)]
    with ThreadPoolExecutor(6) as pool:
        for name, found in zip(names, pool.map(lambda name: CALLS[name](2), names), strict=True):
            assert np.array_equal(found, expected[name]), name


def test_threads_mesh_one_new_part():
    part = ch.GearTooth(3, 20)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: ch.simulate(LOADS[1 + n % 4], STEEL, part), range(12)))
    for result in results[:4]:
        assert np.array_equal(
            result.carbon, ch.simulate(result.recipe, STEEL, ch.GearTooth(3, 20)).carbon
        )


@pytest.mark.linux
def test_a_forked_child_works_while_the_parent_is_busy(python):
    script = """
import os, signal, threading
from everyday import *
expected = {name: call(2) for name, call in CALLS.items()}
busy = threading.Thread(target=ch.sweep, args=(2000 * [LOADS[1]], STEEL, PART), daemon=True)
busy.start()
if (child := os.fork()) == 0:
    signal.alarm(120)
    os._exit(not all(np.array_equal(call(2), expected[name]) for name, call in CALLS.items()))
print(os.waitpid(child, 0)[1])
busy.join()
"""
    assert python(script).strip() == "0"


def test_nothing_is_printed_and_no_global_state_changes(python, tmp_path):
    script = """
import contextlib, io, logging, os, random, signal, threading, warnings
import matplotlib, numpy as np, pandas, scipy.optimize, scipy.stats, sklearn.ensemble, threadpoolctl

def state():
    return repr((
        np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist(), random.getstate(),
        warnings.filters, dict(os.environ), os.getcwd(), logging.root.handlers, logging.root.level,
        signal.getsignal(signal.SIGINT), threading.active_count(), sklearn.get_config(),
        matplotlib.rcParams.copy(), [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
        5e-324 * 2,  # 0 if denormals were switched off
    ))

before = state()
with contextlib.redirect_stderr(sys.stdout):
    from everyday import *
    for call in CALLS.values():
        call(2)
    ch.write_report(ch.simulate(LOADS[1], STEEL, PART), "report.html")
assert state() == before
"""
    assert python(script, cwd=tmp_path) == ""


@pytest.mark.linux
def test_memory_stays_flat_over_100_000_calls(python):
    script = """
import resource
from everyday import *
network, peaks = learn.BPNNRegressor(max_iter=2).fit(X, Y), []
for calls in (5_000, 100_000):
    for n in range(calls):
        recipe = ch.Recipe([ch.Stage(920, 1 + n * 1e-4, 1.1)])
        part = ch.Plate(20 + n * 1e-4) if n % 10 == 0 else part
        ch.simulate(recipe, ch.Steel(C=0.15 + n * 1e-6), part).case_depth(0.35)
        network.predict(X[:2])
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
print(peaks[1] - peaks[0])
"""
    assert int(python(script)) < 3000  # kB


LONG_CALLS = {
    "simulate": "ch.simulate(vacuum_recipe(4000), STEEL, square)",
    "sweep": "ch.sweep(4 * [vacuum_recipe(4000)], STEEL, square, n_jobs=2)",
    "LSSVM": "learn.LSSVMRegressor().fit(X[:15_000], X[:15_000, 0])",
    "BPNN": "learn.BPNNRegressor((40, 40), max_iter=10**6, goal=0, patience=10**6).fit(X, X[:, 0])",
    "MeanShift": "learn.MeanShift(0.9).fit(X)",
}


@pytest.mark.linux
@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_native_work(python, name):
    """The bound is on processor time, which a busy machine does not stretch."""
    script = f"""
import signal, time
from cases import *
from casehard import learn
square, X = benchmark_square(301), np.random.default_rng(0).random((200_000, 8))
signal.signal(signal.SIGPROF, signal.default_int_handler)
signal.setitimer(signal.ITIMER_PROF, 1)
started = time.process_time()
try:
    {LONG_CALLS[name]}
except KeyboardInterrupt:
    print(time.process_time() - started - 1)
"""
    assert float(python(script)) < 2


def test_an_error_in_the_progress_callback_stops_the_work():
    seen = []

    def progress(fraction):
        seen.append(fraction)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        ch.sweep(5000 * [LOADS[1]], STEEL, ch.Rectangle(9, 9), progress=progress)
    assert len(seen) == 1
    assert 0 <= seen[0] < 1
