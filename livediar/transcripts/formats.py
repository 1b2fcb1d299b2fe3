"""The export formats, apart from their writers so that `--help` loads none."""

from enum import StrEnum


class Format(StrEnum):
    RTTM = "rttm"
    JSON = "json"
    CSV = "csv"
    VTT = "vtt"
    AUDACITY = "audacity"
    MARKDOWN = "markdown"
    HTML = "html"
    SVG = "svg"

    @property
    def suffix(self) -> str:
        return {Format.AUDACITY: ".txt", Format.MARKDOWN: ".md"}.get(self, f".{self}")

    @property
    def media_type(self) -> str:
        others = {Format.JSON: "application/json", Format.SVG: "image/svg+xml"}
        return others.get(self, "text/plain" if self in (Format.RTTM, Format.AUDACITY) else f"text/{self}")
