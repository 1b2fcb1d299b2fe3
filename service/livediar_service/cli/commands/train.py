"""`livediar train`: make a speaker model from a folder of voices."""

import math
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from livediar.errors import LivediarError
from livediar.models.catalogue import BUILT_IN_FILE, SPEAKER, default_folder
from livediar_service.cli.options import Force
from livediar_service.cli.outputs import Outputs

app = typer.Typer(help="Train a speaker model.", no_args_is_help=True)

Voices = Annotated[Path, typer.Argument(metavar="FOLDER", help="One folder of recordings per speaker.")]
Out = Annotated[Path, typer.Option(help="The model to write, for --speaker-model.")]
Noise = Annotated[Path | None, typer.Option(help="Recordings without speech, besides the synthesised noises.")]
Rooms = Annotated[Path | None, typer.Option(help="Impulse responses, a folder per room, besides the synthesised.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32, help="Fixes every random choice.")]


@app.command()
def base(
    folder: Voices,
    out: Out = Path("base.onnx"),
    noise: Noise = None,
    rooms: Rooms = None,
    validation: Annotated[Path | None, typer.Option(help="Other speakers; else a tenth of FOLDER is held out.")] = None,
    start: Annotated[
        str | None, typer.Option(metavar="builtin|FILE", help="Go on from this model, and not from nothing.")
    ] = None,
    weight: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN=N", help="Draw matching speakers N times as often.")
    ] = None,
    window: Annotated[float, typer.Option(min=1, max=20, help="Seconds in each training example.")] = 4.0,
    batch: Annotated[int, typer.Option(min=2, max=512, help="Examples in each step.")] = 24,
    minutes: Annotated[float, typer.Option(min=0.01, help="Training time in all, resumed runs included.")] = 60.0,
    steps: Annotated[int | None, typer.Option(min=1, help="Train this many steps instead; repeatable.")] = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Train the streaming network. Run the same command again to resume."""
    weights = dict(map(_parse_weight, weight or []))
    _check_ready(out, window=window, minutes=minutes)
    from livediar.training.base import Recipe, checkpoint_of, train_base

    Outputs("train base", force or checkpoint_of(out).exists()).check(out)
    first = _base_file(start) if start else None
    recipe = Recipe(folder, noise, rooms, validation, first, weights, window, batch, seed, minutes, steps)
    with _progress() as progress:
        report = train_base(recipe, out, progress)
    print(f"Wrote {out}. On unseen speakers: {report}")


@app.command()
def transfer(
    folder: Voices,
    out: Out = Path("transfer.onnx"),
    base: Annotated[str, typer.Option(metavar="builtin|pretrained|FILE", help="The model to start from.")] = "builtin",
    layers: Annotated[int, typer.Option(min=1, help="How many of the last layers learn.")] = 1,
    validation: Annotated[
        Path | None, typer.Option(help="Other recordings of the same people; else a fifth of FOLDER is held out.")
    ] = None,
    noise: Noise = None,
    rooms: Rooms = None,
    window: Annotated[float, typer.Option(min=0.3, max=10, help="Seconds in each window.")] = 1.0,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the windows.")] = 15,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Fit the last layers of a trained model to the people in FOLDER."""
    _check_ready(out, window=window)
    from livediar.training.adaptable import open_adaptable
    from livediar.training.corpus import read_sounds, read_speakers
    from livediar.training.transfer import Transfer, hold_out

    outputs = Outputs(f"train transfer {folder.resolve()}", force)
    outputs.check(out)
    model = open_adaptable(_base_file(base), layers)
    with _progress() as progress:
        people = read_speakers(folder, progress)
        training, testing = (people, read_speakers(validation, progress)) if validation else hold_out(people, window)
        progress.add_task("Preparing windows", total=None)
        noises, responses = read_sounds(noise), read_sounds(rooms)
        run = Transfer(model, training, testing, noises=noises, rooms=responses, window=window, seed=seed)
    print(
        f"Training {model.trainable_parameters:,} of {model.total_parameters:,} parameters for {len(people)} people; "
        f"base model utilisation {model.utilisation:.1f}%"
    )
    for epoch in run.epochs(epochs):
        print(f"Epoch {epoch.number}: accuracy {epoch.accuracy:.1f}%, mean recall {epoch.mean_recall:.1f}%", flush=True)
    with outputs.writing(out) as file:
        file.write(model.export(people[0].recordings[0]).SerializeToString())
    print(f"Wrote {out}")


def _base_file(base: str) -> Path:
    if base == "builtin":
        return BUILT_IN_FILE
    if base == "pretrained":
        from livediar.models.download import fetch
        from livediar_service.config.settings import load_settings

        folder = load_settings().model_dir or default_folder()
        path = folder / SPEAKER.filename
        return path if path.is_file() else fetch(SPEAKER, folder, show_progress=True)
    return Path(base)


def _parse_weight(text: str) -> tuple[str, float]:
    pattern, _, number = text.rpartition("=")
    try:
        if pattern and 1e-6 <= float(number) <= 1e6:
            return pattern, float(number)
    except ValueError:
        pass
    raise LivediarError(f"--weight takes a pattern and a positive number, such as 'guest-*=2', not {text!r}")


def _check_ready(out: Path, **numbers: float) -> None:
    """Fail now, not after the training."""
    for name, number in numbers.items():
        if not math.isfinite(number):
            raise LivediarError(f"--{name} must be a finite number")
    if missing := [name for name in ("torch", "scipy") if find_spec(name) is None]:
        raise LivediarError(f"training needs {', '.join(missing)}: install livediar[train]")
    if out.is_dir():
        raise LivediarError(f"--out names the model's file, but {out} is a folder")
    out.parent.mkdir(parents=True, exist_ok=True)


def _progress() -> Progress:
    return Progress(console=Console(stderr=True, markup=False, highlight=False, soft_wrap=True), transient=True)
