import typer

from livediar_service.cli.options import Config
from livediar_service.cli.pause import StreamNames, switch

app = typer.Typer()


@app.command()
def resume(streams: StreamNames = None, config: Config = None) -> None:
    """Listen again after `livediar pause`."""
    switch("resume", streams, config)
