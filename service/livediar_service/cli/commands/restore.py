from pathlib import Path
from typing import Annotated

import typer

from livediar_service.cli.options import Config

app = typer.Typer()


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="From `livediar backup`.")], config: Config = None) -> None:
    """Bring back the people and the meetings of a backup. It refuses where there are any already."""
    from livediar_service.backup import unpacking
    from livediar_service.cli.access import daemon_or_folder
    from livediar_service.config.settings import load_settings
    from livediar_service.meetings.service import MeetingService

    settings = load_settings(config)
    with file.open("rb") as backup, daemon_or_folder(settings) as client:
        log = MeetingService(settings.data_dir)
        contents = client.meetings.restore(file) if client else unpacking.restore(backup, log)
        print(f"Restored {contents}.", flush=True)
        if not client:  # A daemon does this by itself. Else the first search would, for seconds.
            log.update_index()
