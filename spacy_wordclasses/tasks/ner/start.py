"""The bundled English model that new entity recognizers start from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from spacy_wordclasses.storage.archive import Archive, opened, read_bytes
from spacy_wordclasses.tasks.ner.crf import SegmentCRF
from spacy_wordclasses.tasks.ner.typer import SpanTyper

FILE = Path(__file__).parent / "bundled" / "en-start"
_KIND = "ner-start"
_FEATURES = 30_000  # of each network; more add nothing on dev data

Start = tuple[SegmentCRF, SpanTyper]


def start_bytes(models: Start, origins: Mapping[str, str]) -> bytes:
    """A starting model from trained ones, which lose their least features."""
    archive = Archive(_KIND, {"origins": origins}, version=2)
    models[1].taught[:] = 0  # only weights are taken over
    for model in models:
        model.keep_features(_FEATURES)
        model.to_archive(archive)
    return archive.to_bytes()


def bundled_start(settings: Mapping[str, Any], origins: Mapping[str, str]) -> Start | None:
    """None unless it has the same classes, whose ids its features rest on, and the same width."""
    with opened(read_bytes(FILE), FILE, [_KIND]) as archive:
        if archive.meta["origins"] != origins:
            return None
        rng = np.random.default_rng(0)
        crf, typer = SegmentCRF(settings, rng), SpanTyper(settings, rng)
        crf.from_archive(archive)
        typer.from_archive(archive)
    return (crf, typer) if len(crf.network.output) == settings["width"] else None
