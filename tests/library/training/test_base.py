import shutil

import numpy as np
import pytest
import soundfile

pytest.importorskip("torch", reason="the train extra is not installed")

from livediar.audio import RATE
from livediar.errors import LivediarError
from livediar.models.catalogue import BUILT_IN_FILE
from livediar.models.loading import load_models
from livediar.training import base
from livediar.training.conversations import Conversations
from livediar.training.export import from_onnx, read_model
from livediar.training.filterbank import features_of
from livediar.training.trainer import Trainer
from livediar.training.unfolding import unfold
from livediar.training.validation import equal_error_rate
from livediar.training.whitening import whitening_matrix

SMALL = ("--batch", 2, "--window", 1, "--steps", 4)


@pytest.fixture(autouse=True)
def _little_whitening(monkeypatch):
    monkeypatch.setattr(base, "_WHITENING_BATCHES", 8)


def test_whitening_plays_down_what_varies_within_a_voice(torch):
    torch.manual_seed(0)
    voices = torch.arange(20).repeat(30)
    vectors = torch.randn(20, 192)[voices] + 0.3 * torch.randn(600, 192)
    vectors[:, 0] += 30 * torch.randn(600)

    def error(vectors):
        unit = torch.nn.functional.normalize(vectors)
        return equal_error_rate((unit[:300] @ unit[300:].T).numpy(), (voices[:300, None] == voices[300:]).numpy())

    assert error(vectors) > 20
    assert error(vectors @ whitening_matrix(vectors, voices)) < 2


def test_the_network_learns_voices_and_activity(speakers):
    conversations = Conversations(speakers, [1] * 5, {}, {}, seconds=2, examples=4, seed=0, speeds=[1])
    trainer = Trainer(conversations.classes, seed=0)
    losses = [trainer.learn(conversations.batch(step), step / 60) for step in range(60)]
    for part in ("voice", "activity"):
        values = [float(getattr(loss, part)) for loss in losses]
        assert np.mean(values[-15:]) < 0.7 * np.mean(values[:5]), part


def test_a_run_that_starts_from_a_model_begins_with_what_that_model_knows(speakers):
    conversations = Conversations(speakers, [1] * 5, {}, {}, seconds=4, examples=8, seed=0, speeds=[1])
    fresh, started = (Trainer(conversations.classes, seed=0) for _ in range(2))
    started.start_from(from_onnx(read_model(BUILT_IN_FILE)), map(conversations.batch, range(3)))
    first, second = (trainer.learn(conversations.batch(9), 0) for trainer in (fresh, started))
    assert second.voice < first.voice / 2


def test_unfolding_leaves_what_a_network_gives_in_training_as_it_was(torch, conversation):
    network, fbank = from_onnx(read_model(BUILT_IN_FILE)), features_of(conversation[: 8 * RATE] * 20)[None]
    before = network(fbank)
    unfold(network, fbank)
    assert network.training
    torch.testing.assert_close(network(fbank).features, before.features, atol=0.02, rtol=0.02)


def test_only_a_model_of_this_design_can_be_started_from(train, voices, tmp_path):
    (start := tmp_path / "start.onnx").write_text("no model")
    with pytest.raises(LivediarError, match="not an ONNX model"):
        train("base", voices, "--start", start, "--out", tmp_path / "new.onnx", *SMALL)


def test_an_interrupted_run_resumes_to_the_same_model(train, voices, tmp_path, monkeypatch):
    whole, broken = tmp_path / "new" / "whole.onnx", tmp_path / "broken.onnx"
    assert "equal error rate" in train("base", voices, "--out", whole, *SMALL)
    assert load_models("builtin", speaker_model=whole).names["speaker"] == "whole.onnx"

    learn = Trainer.learn

    def interrupted(trainer, *args):
        if trainer.steps == 1:
            raise LivediarError("power cut")
        return learn(trainer, *args)

    with monkeypatch.context() as patch, pytest.raises(LivediarError, match="power cut"):
        patch.setattr(base, "_SECONDS_BETWEEN_SAVES", 1e-6)
        patch.setattr(Trainer, "learn", interrupted)
        train("base", voices, "--out", broken, *SMALL)
    assert broken.read_bytes() != whole.read_bytes()
    assert "Resuming at step 1" in train("base", voices, "--out", broken, *SMALL)
    assert broken.read_bytes() == whole.read_bytes()
    with pytest.raises(LivediarError, match="other speakers, seed"):
        train("base", voices, "--out", broken, "--seed", 1, *SMALL)


def test_a_damaged_checkpoint_is_named_and_kept(train, voices, tmp_path):
    checkpoint = tmp_path / "base.onnx.checkpoint"
    checkpoint.write_text("half a file")
    with pytest.raises(LivediarError, match="not a readable checkpoint"):
        train("base", voices, "--out", tmp_path / "base.onnx", *SMALL)
    assert checkpoint.read_text() == "half a file"


def test_weights_multiply_the_shares_of_matching_speakers(speakers):
    ratios = np.divide(base.sampling_shares(speakers, {"?o*": 3, "B*": 2}), base.sampling_shares(speakers, {}))
    assert dict(zip((s.name for s in speakers), ratios.round(6), strict=True)) == {
        "Ada [guest]": 1, "Bo": 6, "Dev": 1, "Eli": 1, "Zoë": 3
    }  # fmt: skip


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: [shutil.rmtree(folder / name) for name in ("Bo", "Dev")], "4 are needed"),
        (lambda folder: shutil.copy(folder / "Bo" / "one.wav", folder), "belongs to no speaker"),
        (lambda folder: (folder / "Bo" / "one.wav").write_text("text"), "one.wav"),
        (
            lambda folder: [soundfile.write(p, np.zeros(16000), 16000) for p in (folder / "Dev").iterdir()],
            "Dev hold no",
        ),
    ],
)
def test_a_bad_folder_is_refused_with_the_cause(train, voices, tmp_path, spoil, message):
    spoil(shutil.copytree(voices, tmp_path / "voices"))
    with pytest.raises(LivediarError, match=message):
        train("base", tmp_path / "voices", "--out", tmp_path / "base.onnx", *SMALL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--weight", "Bo"], "pattern and a positive number"),
        (["--weight", "Bo=nan"], "pattern and a positive number"),
        (["--weight", "nobody*=2"], "no speaker's name matches"),
        (["--minutes", "inf"], "finite"),
        (["--validation", "{voices}"], "is in both folders"),
        (["--noise", "{empty}"], "holds no audio"),
        (["--out", "{empty}"], "is a folder"),
    ],
)
def test_a_bad_option_is_refused_with_the_cause(train, voices, tmp_path, options, message):
    options = [option.format(voices=voices, empty=tmp_path) for option in options]
    with pytest.raises(LivediarError, match=message):
        train("base", voices, "--out", tmp_path / "base.onnx", *SMALL, *options)
