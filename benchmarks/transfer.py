"""The table of "Speaker Diarisation Using Transfer Learning", on 1 s windows, for both speaker CNNs.

    python benchmarks/transfer.py READERS MEETING [--campplus FILE]

READERS has a folder per reader with a file per chapter. MEETING is a recording with an RTTM beside it.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from corpus import MODEL_FOLDER
from livediar.audio import RATE
from livediar.audio.decode import read_audio
from livediar.models.catalogue import BUILT_IN_FILE, SPEAKER
from livediar.training.adaptable import Adaptable, StreamingModel, open_adaptable
from livediar.training.conversations import Conversations
from livediar.training.corpus import Speaker, read_speaker, speaker_files, speech_only, unit_power
from livediar.training.trainer import Trainer
from livediar.training.transfer import Epoch, Transfer
from livediar.transcripts.rttm import read_rttm

Split = tuple[list[Speaker], list[Speaker]]
READERS = 5
ARTICLE_ACCURACY = 85


def reader_splits(folder: Path, count: int) -> list[Split]:
    """Groups of five readers, no reader in two. Each is tested on their shortest chapter and trained on the rest."""
    files = [(name, paths) for name, paths in speaker_files(folder).items() if len(paths) > 1]
    order = np.random.default_rng(0).permutation(len(files))[: count * READERS]
    splits = []
    for group in order[: len(order) // READERS * READERS].reshape(-1, READERS):
        chapters = {files[i][0]: sorted(read_speaker(*files[i]).recordings, key=len) for i in group}
        splits.append(
            (
                [Speaker(name, c[1:]) for name, c in chapters.items()],
                [Speaker(name, c[:1]) for name, c in chapters.items()],
            )
        )
    return splits


def meeting_split(recording: Path) -> Split:
    """What each person says alone: the first half to train on, the second to test on."""
    samples = read_audio(recording)
    (turns,) = read_rttm(recording.with_suffix(".rttm")).values()
    speaking = {turn.speaker: np.zeros(len(samples), bool) for turn in turns}
    for turn in turns:
        speaking[turn.speaker][round(turn.start * RATE) : round(turn.end * RATE)] = True
    alone = np.sum(list(speaking.values()), axis=0) == 1
    halves = {name: np.array_split(unit_power(speech_only(samples[on & alone])), 2) for name, on in speaking.items()}
    return [Speaker(name, h[:1]) for name, h in halves.items()], [Speaker(name, h[1:]) for name, h in halves.items()]


def from_nothing(split: Split, steps: int) -> Epoch:
    """The article's base model: the built-in design, trained on these five readers alone."""
    conversations = Conversations(split[0], [1] * READERS, {}, {}, seconds=2, examples=16, seed=0)
    trainer = Trainer(conversations.classes, seed=0)
    for step in range(steps):
        trainer.learn(conversations.batch(step), step / steps)
    return next(Transfer(StreamingModel(trainer.network, 1), *split, noises={}, rooms={}).epochs(1))


def table_row(title: str, open_model: Callable[[], Adaptable], splits: Sequence[Split], epochs: int) -> str:
    runs = [list(Transfer(open_model(), *split, noises={}, rooms={}).epochs(epochs)) for split in splits]
    accuracy = np.mean([[epoch.accuracy for epoch in run] for run in runs], axis=0)
    reached = next((str(epoch) for epoch, score in enumerate(accuracy) if score >= ARTICLE_ACCURACY), "never")
    model = open_model()
    return (
        f"| {title} | {model.trainable_parameters:,} of {model.total_parameters:,} | {model.utilisation:.0f}% "
        f"| {reached} | {accuracy[0]:.1f} | {accuracy[-1]:.1f} | {min(run[-1].accuracy for run in runs):.1f} "
        f"| {np.mean([run[-1].mean_recall for run in runs]):.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("readers", type=Path)
    parser.add_argument("meeting", type=Path)
    parser.add_argument("--builtin", type=Path, default=BUILT_IN_FILE)
    parser.add_argument("--campplus", type=Path, default=MODEL_FOLDER / SPEAKER.filename)
    parser.add_argument("--layers", type=int, nargs="+", default=[1, 3, 5], help="of the built-in model that learn")
    parser.add_argument("--groups", type=int, default=5, help="of five readers")
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--base-steps", type=int, default=600, help="for the model trained from nothing; 0 skips it")
    args = parser.parse_args()

    models = {f"Built-in, last {k}": partial(open_adaptable, args.builtin, k) for k in args.layers}
    if args.campplus.is_file():
        models["CAM++, new last layer"] = partial(open_adaptable, args.campplus, 1)
    else:
        print(f"CAM++ is left out: there is no {args.campplus}")
    readers = reader_splits(args.readers, args.groups)
    print(f"| Model | Trained parameters | Utilisation | Epochs to {ARTICLE_ACCURACY}% ", end="")
    print("| Accuracy, epoch 0 | Accuracy, last | Worst group | Mean recall |\n" + "|---" * 8 + "|")
    for task, splits in (("Readers", readers), ("Meeting", [meeting_split(args.meeting)])):
        for title, open_model in models.items():
            print(table_row(f"{task}: {title}", open_model, splits, args.epochs), flush=True)
    if args.base_steps:
        print(
            f"\nBase model on the first five readers alone: {from_nothing(readers[0], args.base_steps).accuracy:.1f}%"
        )


if __name__ == "__main__":
    main()
