"""Each task's component, trained on the sample."""

from typing import NamedTuple

import pytest
from spacy.tokens import Doc

from spacy_wordclasses.tasks.catalogue import TASKS


class Case(NamedTuple):
    name: str
    least: float  # its score on the sample's dev data
    setting: str  # one that can change after training
    value: float
    config: dict

    @property
    def factory(self):
        return TASKS[self.name].factory

    def score(self, nlp, examples):
        return nlp.evaluate(examples)[TASKS[self.name].score]


CASES = [
    Case("ner", 0.85, "threshold", 0.9, {}),
    Case("morphology", 0.9, "beam", 1, {}),
    Case("relations", 0.85, "threshold", 0.99, {}),
    Case("prediction", 0.9, "margin", 0.01, {"target": "lemma", "pos": "VERB", "min_count": 20}),
]


@pytest.fixture(scope="session", params=CASES, ids=lambda case: case.name)
def case(request):
    return request.param


@pytest.fixture(scope="session")
def trained(case, annotated, examples, fit):
    nlp = annotated()
    fit(nlp, case.factory, examples(nlp, case.name), **case.config)
    return nlp


@pytest.fixture(scope="session")
def inputs(case, trained, examples):
    """Makes some dev Docs for a pipeline, with what its component needs."""
    dev = examples(trained, case.name, "dev")[: 150 if case.name == "prediction" else 40]
    saved = [(eg.y if case.name == "relations" else eg.x).to_bytes() for eg in dev]
    return lambda nlp: [Doc(nlp.vocab).from_bytes(doc) for doc in saved]


@pytest.fixture(scope="session")
def outputs(inputs):
    """All that a pipeline gives for those Docs."""

    def of(nlp, run=None):
        found = []
        for doc in (run or nlp.pipe)(inputs(nlp)):
            data = sorted(
                str(item) for item in doc.user_data.items() if "model_id" not in item[0][1]
            )
            found.append((doc.to_json(), repr(data).replace("(", "[").replace(")", "]")))
        return found

    return of
