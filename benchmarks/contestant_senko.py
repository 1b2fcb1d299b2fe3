"""senko 0.2.2, an offline peer with the same CAM++ weights, as `accuracy.py` runs it: turns go to NAME.rttm.

It needs an environment of its own, with senko and soundfile, and 16 kHz audio.
"""

from pathlib import Path

import senko
import soundfile
import torch

from contestant import arguments, compete


def main() -> None:
    options = arguments()
    diarizer = senko.Diarizer(device="cpu", warmup=False, quiet=True)
    torch.set_num_threads(1)

    def diarise(path: Path) -> None:
        soundfile.write(wav := options.out / "heard.wav", *soundfile.read(path, dtype="int16"))
        turns = (diarizer.diarize(str(wav)) or {}).get("raw_segments", [])
        (options.out / f"{path.stem}.rttm").write_text(
            "".join(
                f"SPEAKER recording 1 {turn['start']} {turn['end'] - turn['start']} <NA> <NA> {turn['speaker']}\n"
                for turn in turns
            )
        )

    # Its first recording compiles code, which belongs to its start. This takes far less than its own warm-up.
    diarise(options.audio[0])
    compete(options.audio, diarise)


if __name__ == "__main__":
    main()
