"""livediar as `accuracy.py` runs it: each file's events go to NAME.events.jsonl."""

from pathlib import Path

from contestant import arguments, compete
from livediar.audio.decode import stream_audio
from livediar.diarizer import Diarizer
from livediar.models.loading import load_models


def main() -> None:
    options = arguments()
    models = load_models(options.models, options.model_dir)

    def diarise(path: Path) -> None:
        diarizer = Diarizer(models, options.latency)
        with (options.out / f"{path.stem}.events.jsonl").open("w") as log:
            for block in stream_audio(path):
                log.writelines(f"{event.model_dump_json()}\n" for event in diarizer.push(block))
            log.writelines(f"{event.model_dump_json()}\n" for event in diarizer.flush())

    compete(options.audio, diarise)


if __name__ == "__main__":
    main()
