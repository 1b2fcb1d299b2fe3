"""`livediar separate`: who speaks when, with voices learnt from the recording itself."""

import os
import sys
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from livediar.errors import LivediarError
from livediar.transcripts.rttm import as_field, format_rttm
from livediar_service.cli.batch import Show, working_through
from livediar_service.cli.options import Force, Track
from livediar_service.cli.outputs import Outputs, announce, complain, identity_of, make_folder, output_names

app = typer.Typer()

_SPEAKERS_HELP = "How many people speak. By default two, or one if it sounds so."
_KNOWN_HELP = "A recording of one of the speakers alone, by which to name them. May be repeated."


class Method(StrEnum):
    ADAPTED = "adapted"
    PAPER = "paper"


@app.command()
def separate(
    files: Annotated[list[Path], typer.Argument(help="Audio or video files.")],
    speakers: Annotated[int | None, Option(metavar="N", help=_SPEAKERS_HELP)] = None,
    known: Annotated[list[str] | None, Option(metavar="NAME=FILE", help=_KNOWN_HELP)] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write NAME.rttm here, in place of printing it.")] = None,
    method: Annotated[Method, Option(help="`paper` is Olsen's recipe as published.")] = Method.ADAPTED,
    seed: Annotated[int, Option(min=0, help="Another seed gives another attempt.")] = 0,
    track: Track = None,
    force: Force = False,
) -> None:
    """Separate speakers with no trained model. A bad file is reported, and the others are still done."""
    if not find_spec("sklearn"):
        raise LivediarError(
            '`separate` needs scikit-learn: install the `ergodic` extra, as in pip install ".[ergodic]"'
        )
    os.environ["OMP_NUM_THREADS"] = "1"  # OpenMP's threads would hang a forked worker.
    import numpy as np

    from livediar.audio.decode import read_audio
    from livediar.ergodic import separation
    from livediar.ergodic.paper import PaperRecipe

    sample_files = _sample_files(known or [])
    separation.speaker_count(speakers, len(sample_files))
    samples = {name: np.concatenate([*map(read_audio, paths)]) for name, paths in sample_files.items()}
    for name, sample in samples.items():
        separation.known_voice(name, sample)
    if out:
        make_folder(out)
    recipe = PaperRecipe() if method is Method.PAPER else None
    files, failed = list(dict.fromkeys(files)), False
    names = dict(zip(files, output_names(files), strict=True))

    def separated(path: Path, _: Show) -> separation.Separation:
        return separation.separate(read_audio(path, track=track), speakers, samples, recipe, seed)

    with working_through(files, separated) as outcomes:
        for path, outcome in outcomes:
            try:
                result = outcome()
                for doubt in result.doubts:
                    complain(f"{path}: {doubt}")
                rttm = format_rttm(names[path], result.turns)
                if out:
                    Outputs(f"separate {identity_of(path)}", force).write(target := out / f"{names[path]}.rttm", rttm)
                    announce(target, result.turns)
                else:
                    sys.stdout.write(rttm)
            except LivediarError as error:
                complain(error)
                failed = True
    raise typer.Exit(int(failed))


def _sample_files(options: list[str]) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    for option in options:
        name, _, path = (part.strip() for part in option.partition("="))
        if not (name and path):
            raise LivediarError(f"--known takes NAME=FILE, not {option!r}")
        # A shell leaves a ~ after the = as it is.
        files.setdefault(as_field(name), []).append(Path(path).expanduser())
    return files
