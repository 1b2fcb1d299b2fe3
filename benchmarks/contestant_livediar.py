"""livediar as `accuracy.py` runs it: each file's events go to NAME.events.jsonl."""

from dataclasses import replace
from pathlib import Path

from contestant import arguments, compete
from livediar.audio.decode import stream_audio
from livediar.diarizer import Diarizer
from livediar.latency import FILE_LATENCY
from livediar.models.catalogue import BUILT_IN_FILE
from livediar.models.loading import load_models


def main() -> None:
    options = arguments()
    if options.models == "mixed":
        # What `auto` runs where only the speaker model is missing.
        models = load_models("pretrained", options.model_dir, speaker_model=BUILT_IN_FILE)
        models = replace(models, speaker=models.built_in)
    else:
        models = load_models(options.models, options.model_dir)

    def diarise(path: Path) -> None:
        diarizer = Diarizer(models, options.latency, keeps_speech=options.latency < FILE_LATENCY)
        with (options.out / f"{path.stem}.events.jsonl").open("w") as log:
            for block in stream_audio(path):
                log.writelines(f"{event.model_dump_json()}\n" for event in diarizer.push(block))
            log.writelines(f"{event.model_dump_json()}\n" for event in diarizer.flush())

    compete(options.audio, diarise)


if __name__ == "__main__":
    main()
