"""The shipped configs, through spaCy's own commands."""

import pytest
import spacy
from spacy.cli.debug_config import debug_config
from spacy.cli.evaluate import evaluate
from spacy.cli.train import train
from spacy.util import load_config

import spacy_wordclasses as wc
from spacy_wordclasses.tasks.catalogue import TASKS

# With classes, and without. Chance is 0.5 for the pairs of words, and under 0.2 for the rest.
LEAST = {
    "ner": (0.7, 0.6),
    "morphology": (0.85, 0.8),
    "relations": (0.7, 0.5),
    "prediction": (0.8, 0.8),
}


@pytest.fixture
def run(root, assets, models, tmp_path):
    def train_and_load(name, task, **overrides):
        recipe = root / "configs" / f"{name}.cfg"
        paths = {part: str(next((assets / task).glob(f"{part}.*"))) for part in ("train", "dev")}
        paths |= {
            kind: path for kind, path in models.items() if kind in load_config(recipe)["paths"]
        }
        overrides |= {f"paths.{key}": path for key, path in paths.items()}
        train(recipe, tmp_path / "out", overrides=overrides)
        debug_config(recipe, overrides=overrides)
        return tmp_path / "out" / "model-best"

    return train_and_load


@pytest.mark.parametrize("classes", [[], ["brown"], ["lda"]])
@pytest.mark.parametrize("task", LEAST)
def test_the_papers_recipes(run, assets, command, tmp_path, task, classes):
    overrides = {f"components.{TASKS[task].factory}.classes": classes}
    model = run(f"paper/{task}", task, **overrides)
    command("convert", next((assets / task).glob("test.*")), "-o", tmp_path / "test.spacy")
    assert (
        evaluate(str(model), tmp_path / "test.spacy")[TASKS[task].score] > LEAST[task][not classes]
    )


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_the_shipped_recipes_are_the_librarys_defaults(root, task):
    recipe = load_config(root / "configs" / f"{task.name}.cfg")["components"][task.factory]
    defaults = spacy.blank("en").get_factory_meta(task.factory).default_config | task.templates
    of_the_data = {"factory", "classes", "target", "pos"}
    assert recipe.keys() >= task.templates.keys()
    assert {key: recipe[key] for key in recipe.keys() - of_the_data}.items() <= defaults.items()


def test_the_splitters_recipe(run):
    nlp = spacy.load(run("sentences", "morphology", **{"training.max_epochs": 2}))
    assert nlp.meta["performance"]["sents_f"] > 0.95


def test_an_ordinary_batcher_and_a_stock_component_in_one_config(assets, models, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("lda_wordclasses", config={"classes": models["lda"]})
    nlp.add_pipe("senter")
    nlp.add_pipe("wordclass_ner"), nlp.add_pipe("wordclass_relations")
    config = nlp.config
    for part in ("train", "dev"):
        path = str(assets / "relations" / f"{part}.jsonl")
        config["corpora"][part] = {"@readers": "spacy_wordclasses.Corpus.v1", "path": path}
    config["training"].update(max_epochs=3, eval_frequency=60)
    config.to_disk(tmp_path / "config.cfg")
    train(tmp_path / "config.cfg", tmp_path)
    scores = spacy.load(tmp_path / "model-best").meta["performance"]
    assert min(scores["ents_f"], scores["rel_macro_f"]) > 0.8
    assert min(scores["wordclass_ner_loss"], scores["wordclass_relations_loss"]) > 0


def test_a_streamed_corpus_teaches_every_tag_and_lemma(run, examples):
    streamed = {"training.max_epochs": -1, "training.batcher.size": 20, "training.patience": 0}
    nlp = spacy.load(run("morphology", "morphology", **streamed, **{"training.max_steps": 15}))
    tags = {(t.pos_, t.tag_, str(t.morph)) for eg in examples(nlp, "morphology") for t in eg.y}
    assert len(nlp.get_pipe("wordclass_morphologizer").labels) == len(tags)
    with pytest.raises(wc.WordClassesError, match="spacy init labels"):
        run("prediction", "prediction", **streamed)


def test_class_embed_trains_and_loads_in_spacys_ner(run, examples):
    steps = {"training.max_steps": 60, "training.eval_frequency": 60}
    nlp = spacy.load(run("spacy_ner", "ner", **steps))
    score = nlp.evaluate(examples(nlp, "ner", "dev"))["ents_f"]
    assert score == pytest.approx(nlp.meta["performance"]["ents_f"])
    assert score > 0.55
    assert [len(doc) for doc in nlp.pipe(["", " ", "a \n b"])] == [0, 1, 3]


@pytest.mark.parametrize("name", ["spacy_ner", "ner"])
def test_a_config_without_its_annotator_fails_at_the_start(run, name):
    pipeline = ["brown_wordclasses", "ner" if name == "spacy_ner" else "wordclass_ner"]
    with pytest.raises(wc.WordClassesError, match=r"Add lda_wordclasses.*\[nlp\] pipeline"):
        run(name, "ner", **{"nlp.pipeline": pipeline})


@pytest.mark.parametrize(
    ("factory", "key"), [("tagger", "tag_acc"), ("morphologizer", "pos_acc"), ("parser", "dep_uas")]
)
def test_class_embed_alone_feeds_the_other_stock_components(annotated, examples, factory, key):
    nlp = annotated()
    embed = {
        "@architectures": "spacy_wordclasses.ClassEmbed.v1",
        "width": 32,
        "classes": ["lda", "brown"],
    }
    encode = {
        "@architectures": "spacy.MaxoutWindowEncoder.v2",
        "width": 32,
        "depth": 1,
        "window_size": 1,
        "maxout_pieces": 2,
    }
    tok2vec = {"@architectures": "spacy.Tok2Vec.v2", "embed": embed, "encode": encode}
    model = nlp.get_factory_meta(factory).default_config["model"] | {"tok2vec": tok2vec}
    nlp.add_pipe(factory, config={"model": model})
    data = examples(nlp, "morphology")
    spacy.util.fix_random_seed(0)
    optimizer = nlp.initialize(lambda: data)
    for batch in spacy.util.minibatch(data * 3, 8):
        nlp.update(batch, sgd=optimizer)
    assert nlp.evaluate(examples(nlp, "morphology", "dev"))[key] > 0.7
