"""Exports."""

from pydantic import DirectoryPath

from app.settings.base import Group


class ExportSettings(Group):
    font_dir: DirectoryPath | None = None
    """A folder of fonts for PDFs, tried before the system's."""
