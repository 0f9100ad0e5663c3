"""Copies the workflow into the wheel, for `wordclasses project` and the default recipes."""

import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py


class BuildWithProject(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            target = Path(self.build_lib, "spacy_wordclasses", "project")
            shutil.rmtree(target, ignore_errors=True)
            for folder in ("configs", "assets"):
                shutil.copytree(folder, target / folder)
            shutil.copy("project.yml", target)


setup(cmdclass={"build_py": BuildWithProject})
