import os
import signal
import threading
import time
from pathlib import Path

import distributed
import numpy as np
import pytest

import markovbias as mb
from markovbias.correction import corrector as corrector_module
from markovbias.data import sequences
from markovbias.runtime.blocks import map_blocks


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=60, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_rescorer_may_be_a_lambda(client):
    corrector, texts = mb.Corrector(rescorer=lambda text: -mb.english().log_probs(text).sum()), ["tbe hovse", "a rnan"]
    assert corrector.correct_many(texts, client=client) == corrector.correct_many(texts)


@pytest.fixture(scope="module")
def verses(bible):
    return [bible[1][start : start + 500] for start in range(0, 30_000, 500)]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(sequences, "BATCH", 2000)
    monkeypatch.setattr(corrector_module, "_BATCH", 1000)
    monkeypatch.setattr(corrector_module, "CHUNK", 3000)


def test_nested_calls_share_the_threads():
    used = set()

    def inner(number):
        used.add(threading.get_ident())
        time.sleep(0.001)
        return number

    assert list(map_blocks(lambda n: sum(map_blocks(inner, range(n), 3)), range(12), 3)) == [
        sum(range(n)) for n in range(12)
    ]
    assert 1 < len(used) <= 3


def test_the_first_bad_item_is_the_one_reported():
    def fail(number):
        time.sleep(0.02 * (number == 0))
        raise ValueError(number)

    with pytest.raises(ValueError, match="0"):
        list(map_blocks(fail, range(9), 2))


@pytest.mark.parametrize("channel", [None, mb.Channel.uniform(0.05)])
def test_threads_do_not_change_a_long_correction(small_batches, bible, bible_model, channel):
    noisy = bible[1][:25_000].replace("m", "rn", 300).replace("the", "tbe", 100)
    one, three = (mb.Corrector(bible_model, channel, n_jobs=n_jobs).correct(noisy) for n_jobs in (1, 3))
    assert one == three and len(one.edits) > 100


@pytest.mark.parametrize(
    "model", [mb.VLMM(3, unit="char"), mb.NPM(50, unit="char"), mb.ElmanRNN(n_epochs=0, unit="char")]
)
def test_a_cluster_scores_and_classifies_as_one_process(client, small_batches, verses, model):
    assert np.array_equal(model.fit(verses).log_likelihoods(verses, client=client), model.log_likelihoods(verses))
    classifier = mb.SequenceClassifier(model).fit(verses, np.arange(len(verses)) % 2)
    on_cluster = classifier.predict_proba(verses, client=client.scheduler.address)
    assert np.array_equal(on_cluster, classifier.predict_proba(verses))


def test_the_commands_take_a_scheduler(client, run, verses):
    Path("pages").mkdir()
    for number, verse in enumerate(verses[:4]):
        Path(f"pages/{number}.txt").write_text(verse.replace("m", "rn"))
    Path("pages/bad.txt").write_bytes(b"\xff")
    files, cluster = ["pages/0.txt", "pages/1.txt"], ["--scheduler", client.scheduler.address]
    run("fit", *files, "-o", "model"), run("fit", *files, "--classes", "-o", "classes")
    for command in ["score", "-m", "model", *files], ["classify", "-m", "classes", *files]:
        assert run(*command, *cluster) == run(*command) and run(*command)[1].count("\n") == 3

    here, there = (run("correct", "pages", "--output-dir", *rest) for rest in (["here"], ["there", *cluster]))
    assert here == there and "skipped bad.txt" in here[2]
    assert Path("there/3.txt").read_text() == Path("here/3.txt").read_text() != Path("pages/3.txt").read_text()


def test_a_malformed_address_is_refused_at_once():
    with pytest.raises(ValueError, match="unknown address scheme"):
        mb.VLMM().fit("abc").score("abc", client="nonsense://127.0.0.1:1")


class Witness:
    """Leaves a file in a folder whenever it is unpickled."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return eval, (f"open({str(self.folder)!r} + '/' + __import__('uuid').uuid4().hex, 'x').close()",)


def test_a_killed_worker_changes_nothing_and_each_worker_gets_the_model_once(client, small_batches, verses, tmp_path):
    noisy = [verse.replace("m", "rn") for verse in verses]
    victim = next(iter(client.run(os.getpid).values()))
    corrector = mb.Corrector(mb.VLMM(4, unit="char").fit(verses))
    expected = corrector.correct_many(noisy)
    corrector.witness = Witness(tmp_path)
    corrector.progress = lambda done, total: done == 10 and os.kill(victim, signal.SIGKILL)

    assert corrector.correct_many(noisy, client=client) == expected
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()
    assert len(list(tmp_path.iterdir())) in (2, 3)  # the third is the victim's successor
