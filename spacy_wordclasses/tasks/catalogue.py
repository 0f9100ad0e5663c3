"""Every task, in the order in which their components run."""

from spacy_wordclasses.tasks.morphology.task import MORPHOLOGY
from spacy_wordclasses.tasks.ner.task import NER
from spacy_wordclasses.tasks.prediction.task import PREDICTION
from spacy_wordclasses.tasks.relations.task import RELATIONS
from spacy_wordclasses.tasks.sentences.task import SENTENCES

TASKS = {task.name: task for task in (SENTENCES, MORPHOLOGY, NER, RELATIONS, PREDICTION)}
