import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from daemons import wait_for
from diarising import diarise
from livediar.audio import RATE
from livediar.files import digest
from livediar.models.batching import LARGEST_BATCH, Batcher
from livediar.models.catalogue import SPEECH
from livediar.models.rewrite.cache import rewritten


def run_behind_a_slow_one(inputs, run):
    """The calls' futures, and the size of each batch. All but the first wait together."""
    sizes, may_go_on = [], threading.Event()

    def held(batch):
        sizes.append(len(batch))
        assert may_go_on.wait(10)
        return run(batch)

    batcher = Batcher(held, runs_at_once=1)
    with ThreadPoolExecutor(len(inputs)) as pool:
        futures = [pool.submit(batcher, inputs[0])]
        wait_for(lambda: sizes)
        futures += [pool.submit(batcher, x) for x in inputs[1:]]
        wait_for(lambda: len(batcher._waiting) == len(inputs) - 1)
        may_go_on.set()
    return futures, sizes


def test_inputs_of_one_shape_that_wait_share_a_run():
    inputs = [np.full(3, number) for number in range(LARGEST_BATCH + 2)] + [np.arange(5)]
    futures, sizes = run_behind_a_slow_one(inputs, lambda batch: np.array(batch) * 2)
    assert [future.result().tolist() for future in futures] == [(2 * x).tolist() for x in inputs]
    assert sorted(sizes) == [1, 1, 1, LARGEST_BATCH]


def test_a_failure_reaches_everyone_in_its_batch():
    futures, _ = run_behind_a_slow_one([np.zeros(1)] * 3, lambda batch: [1 / (len(batch) - 2)])
    assert futures[0].result() == -1
    for future in futures[1:]:
        with pytest.raises(ZeroDivisionError):
            future.result()


def test_a_window_gets_the_same_scores_in_any_company(pretrained_folder):
    original = pretrained_folder / SPEECH.filename
    *_, classifier = rewritten("speech", original, digest(original))
    rng = np.random.default_rng(0)
    windows = [rng.exponential(size, (295, 1, 60)).astype(np.float32) - 0.03 for size in (0.01, 0.1, 0.4, 3)]
    together = classifier.run("logits", features=np.hstack(windows))[0]
    for window, scores in zip(windows, together, strict=True):
        np.testing.assert_array_equal(classifier.run("logits", features=window)[0][0], scores)


def test_streams_heard_at_once_get_the_events_that_they_get_alone(pretrained, conversation):
    rooms = [conversation[start * RATE :][: 12 * RATE] / (start + 1) for start in range(0, 40, 8)]
    with ThreadPoolExecutor(len(rooms)) as pool:
        at_once = list(pool.map(lambda room: diarise(pretrained, room), rooms))
    assert at_once == [diarise(pretrained, room) for room in rooms]
