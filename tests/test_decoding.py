import numpy as np
import pytest
import slow

import markovbias as mb
from markovbias.decoding import chunks, viterbi
from markovbias.papers import corrupt, measure_repairs

SEARCHES = [{"search": "viterbi"}, {"search": "beam"}]


@pytest.fixture(params=["auto", "laplace"])
def case(request, rng):
    model = mb.VLMM(4, epsilon=1e-3, smoothing=request.param).fit("abc" + slow.random_text(rng, 400))
    matrix = (rng.dirichlet([1] * 3, 3) + np.eye(3)) / 2
    return model, matrix, mb.Channel.from_matrix(matrix, "abc")


def test_best_path_and_confidences_against_all_strings(case, rng):
    model, matrix, channel = case
    noisy = "".join(rng.choice(list("abc"), 7))
    joint = slow.joint_log_probs(model, matrix, "abc", noisy)
    for machine in model, model.to_automaton(full_degree=True):
        exact = mb.Corrector(machine, channel, search="viterbi").correct(noisy)
        assert joint[exact.corrected] == pytest.approx(max(joint.values()), abs=1e-4)
        assert all(edit.confidence is None for edit in exact.edits)

    wide = mb.Corrector(model, channel, beam_width=5000).correct(noisy)
    assert joint[wide.corrected] == pytest.approx(max(joint.values()), abs=1e-4)
    assert mb.apply_edits(noisy, wide.edits) == wide.corrected
    for edit in wide.edits:
        mass = sum(np.exp(log_p) for clean, log_p in joint.items() if clean[edit.start] == edit.after)
        assert edit.confidence == pytest.approx(mass / np.exp(list(joint.values())).sum(), abs=1e-4)


@pytest.mark.parametrize("start", ["root", "stationary"])
def test_wide_beam_equals_viterbi_across_blocks_and_checkpoints(case, rng, start, monkeypatch):
    model, matrix, channel = case
    noisy = "".join(rng.choice(list("abc?"), 2500, p=[0.33, 0.33, 0.33, 0.01]))
    exact = mb.Corrector(model, channel, search="viterbi", start=start)
    whole = exact.correct(noisy)
    monkeypatch.setattr(viterbi, "_SCORES_PER_SEGMENT", 1)
    assert exact.correct(noisy) == whole

    def log_p(clean):
        steps = (matrix["abc".index(c), "abc".index(n)] for c, n in zip(clean, noisy) if n != "?")
        return model.log_likelihoods(clean)[0] + np.log(list(steps)).sum()

    wide = mb.Corrector(model, channel, beam_width=1000, start=start).correct(noisy)
    assert log_p(wide.corrected) == pytest.approx(log_p(whole.corrected), abs=1e-2)


@pytest.mark.parametrize("options", SEARCHES)
def test_uniform_channel_is_its_matrix(rng, options):
    text = slow.random_text(rng, 600, "abcd")
    model, noisy = mb.VLMM(3, alphabet="abcd").fit(text), corrupt(text[:60], 0.2, "abcd", rng)
    channels = mb.Channel.uniform(0.3), mb.Channel.from_matrix(np.where(np.eye(4), 0.7, 0.1), "abcd")
    assert len({mb.Corrector(model, channel, **options).correct(noisy).corrected for channel in channels}) == 1


@pytest.mark.parametrize("options", SEARCHES)
@pytest.mark.parametrize(
    ("convert", "unit"),
    [
        (str, None),
        (str.encode, None),
        (lambda text: bytearray(text.encode()), None),
        (lambda text: list(text.encode()), None),
        (lambda text: tuple(text.encode()), None),
        (lambda text: np.array(list(text.encode()), np.int16), None),
        (lambda text: [symbol * 2 for symbol in text], "token"),
        (lambda text: " \t".join(symbol * 2 for symbol in text), "token"),
    ],
)
def test_result_has_the_type_of_the_input(convert, unit, options):
    model = mb.VLMM(unit=unit).fit(convert("abcd" * 50))
    corrector = mb.Corrector(model, mb.Channel.uniform(0.1), **options)
    noisy, clean = convert("abcdabbdab?dabcd"), convert("abcdabcdab?dabcd")
    result = corrector.correct(noisy)
    assert repr(result.corrected) == repr(clean)
    [edit] = result.edits
    assert list(edit.before) == list(noisy[edit.start : edit.end])
    assert len(corrector.correct(noisy[:0]).corrected) == 0


@pytest.mark.parametrize("options", SEARCHES)
def test_noisy_symbols_that_the_model_lacks(options):
    channel = mb.Channel.from_matrix([[0.9, 0.1, 0], [0, 0, 1]], "os", noisy_symbols="o0ſ")
    corrector = mb.Corrector(mb.VLMM().fit("so to so to "), channel, **options)
    assert corrector.correct("ſ0 t0 7 s").corrected == "so to 7 s"


@pytest.mark.parametrize("options", SEARCHES)
def test_no_path(options):
    corrector = mb.Corrector(mb.VLMM(1, smoothing="none").fit("ababa"), mb.Channel.uniform(0), **options)
    with pytest.raises(mb.NoPathError, match="position 3"):
        corrector.correct("abaab")


def test_a_narrow_beam_does_not_lose_the_only_path():
    model = mb.VLMM(2, smoothing="none", unit="char").fit(["axb"] * 9 + ["cxd"])
    channel = mb.Channel.from_matrix([[1], [1]], "ac", noisy_symbols="?")
    assert mb.Corrector(model, channel, beam_width=1).correct("?xd").corrected == "cxd"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mb.Channel.from_matrix([[0.9, 0.2], [0, 1]], "ab"), "row of 'a' sums to 1.1"),
        (lambda: mb.Channel.from_matrix([[1.5, -0.5], [0, 1]], "ab"), "negative"),
        (lambda: mb.Channel.from_matrix(np.eye(3), "ab"), "shape"),
        (lambda: mb.Channel.uniform(10), "from 0 to 1"),
    ],
)
def test_bad_channel(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_bible_is_repaired(bible, bible_model):
    repairs = measure_repairs(mb.Corrector(bible_model, mb.Channel.uniform(0.1)), bible[1][:1000])
    assert repairs.ratio >= 0.93
    assert repairs.remaining <= 9.1
    with pytest.raises(ValueError, match='search="beam"'):
        mb.Corrector(bible_model, mb.Channel.uniform(0.1), search="viterbi")


def test_streams_threads_and_batches_agree(bible, bible_model):
    noisy = corrupt(bible[1] * 2, 0.02, random_state=0)
    assert len(noisy) > chunks.CHUNK
    one, two = (mb.Corrector(bible_model, mb.Channel.uniform(0.1), n_jobs=n_jobs) for n_jobs in (1, 2))
    whole = one.correct(noisy)
    pieces = list(two.correct_stream(noisy[at : at + 999] for at in range(0, len(noisy), 999)))
    assert "".join(piece.corrected for piece in pieces) == whole.corrected == mb.apply_edits(noisy, whole.edits)
    assert [edit for piece in pieces for edit in piece.edits] == whole.edits
    documents = [noisy[:500], "", noisy[500:900]]
    assert two.correct_many(documents) == [one.correct(document) for document in documents]
