"""Searches the tracker's numbers on some recordings, and reports the shipped and the best ones on others.

Model outputs are computed once and cached. Copy what wins on both sets into tuning.py or calibration.py.
"""

import argparse
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import optuna

from replay import Numbers, Replay, add_arguments, replays_and_numbers
from speaker_sets import report

RANGES: dict[str, tuple[float, float]] = {
    "tuning.passage_pause": (3, 12),
    "tuning.plain_likeness": (0.75, 1.0),
    "voice.plain_cosine": (0.15, 0.4),
    "tuning.jump": (0.01, 0.2),
    "tuning.popularity": (0.0, 1.0),
    "tuning.loyalty": (0.0, 8.0),
    "tuning.smallest_newcomer": (0.3, 1.0),
    "tuning.admit_odds": (-1.0, 2.0),
    "tuning.split_odds": (0.0, 2.0),
    "tuning.merge_odds": (-1.5, 0.5),
    "voice.rarity": (0.0, 3.0),
    "tuning.lenience": (0.0, 0.25),
    "voice.caution": (-2.0, 2.0),
    "tuning.scrap": (2.0, 16.0),
    "tuning.shortest_turn": (3, 8),
    "tuning.floor_frames": (2, 8),
    "tuning.live_caution": (0.0, 1.5),
    "voice.sharpness": (15.0, 60.0),
    "voice.newcomer": (0.45, 0.8),
    "speech.stay_frames": (5.0, 50.0),
    "speech.track_trust": (0.0, 8.0),
}
WORST_WEIGHT, MISCOUNT_WEIGHT = 0.25, 2.0


def with_values(numbers: Numbers, values: dict[str, Any]) -> Numbers:
    for path, value in values.items():
        part, name = path.split(".")
        numbers = replace(numbers, **{part: replace(getattr(numbers, part), **{name: value})})
    return numbers


def loss(replays: list[Replay], numbers: Numbers) -> float:
    """The mean of live and final DER, with the worst tenth of the recordings and the miscount beside it."""
    scores = [replay.recording.live_and_final(replay.events(numbers)) for replay in replays]
    errors = np.sort([(live.der + final.der) / 2 for live, final in scores])
    miscount = np.mean([final.miscount for _, final in scores])
    return float(
        errors.mean() + WORST_WEIGHT * errors[-max(1, len(errors) // 10) :].mean() + MISCOUNT_WEIGHT * miscount
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--report-on", type=Path, nargs="+", required=True, help="folders that the search never sees")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=RANGES, default=list(RANGES), metavar="NUMBER")
    options = parser.parse_args()
    replays, shipped = replays_and_numbers(options.folders, options)
    replays = [replay for replay in replays if replay.recording.reference]

    def objective(trial: optuna.Trial) -> float:
        for path in options.only:
            low, high = RANGES[path]
            if isinstance(low, int):
                trial.suggest_int(path, low, int(high))
            else:
                trial.suggest_float(path, low, high)
        return loss(replays, with_values(shipped, trial.params))

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.enqueue_trial({path: attrgetter(path)(shipped) for path in options.only})
    study.optimize(objective, options.trials)
    print("best:", study.best_params)
    for folder in options.report_on:
        unseen, _ = replays_and_numbers([folder], options)
        for name, numbers in (("shipped", shipped), ("best", with_values(shipped, study.best_params))):
            print(f"{folder.name}, {name}:", report([(one.recording, one.events(numbers)) for one in unseen]), sep="\n")


if __name__ == "__main__":
    main()
