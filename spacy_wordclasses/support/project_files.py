"""Where project.yml, configs/ and assets/ are."""

from pathlib import Path

NAMES = ("project.yml", "configs", "assets")


def project_folder() -> Path:
    """A wheel carries them inside the package. A checkout has them beside it."""
    package = Path(__file__).parent.parent
    return package / "project" if (package / "project").is_dir() else package.parent
