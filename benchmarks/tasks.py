"""Our task models beside their peers, on one core: accuracy, training time and speed.

    python -m benchmarks.tasks ner DATA/en/ner WORK
    python -m benchmarks.tasks morphology DATA/fr/morphology WORK --lang fr --classes CLASSES
    python -m benchmarks.tasks prediction DATA/en/prediction WORK

CLASSES is a folder of models named lda, brown and topical; English has the bundled ones. Speeds
are on the test file's own tokens, each from a freshly loaded model, the best of three.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import spacy
from spacy.tokens import Doc, Token
from threadpoolctl import threadpool_limits

from benchmarks.task_peers import part, trained_peer, udpipe_sentences
from benchmarks.timing import print_row, run_module, seconds
from spacy_wordclasses.formats.labelled import read_labelled
from spacy_wordclasses.pipeline.readers import make_example

CONFIGS = Path(__file__).parent.parent / "configs"


def train_ours(args: argparse.Namespace) -> tuple[Path, float]:
    """`spacy train` to its end, which is past the best score."""
    config, output = CONFIGS / f"{args.task}.cfg", args.work / f"ours-{args.task}-{args.lang}"
    options = ["--nlp.lang", args.lang]
    for name in ("train", "dev"):
        options += [f"--paths.{name}", part(args.data, name)]
    for kind in ("lda", "brown", "topical"):
        if args.classes and kind in spacy.util.load_config(config)["paths"]:
            options += [f"--paths.{kind}", args.classes / kind]
    usage = run_module("spacy", "train", config, "--output", output, *options)
    return output / "model-best", usage.cpu_seconds


def spacy_results(model: Path, test: Path, key: str) -> tuple[float, float]:
    """A pipeline's score, and its tokens a second through `nlp.pipe`."""
    speeds = []
    for _ in range(3):
        nlp = spacy.load(model)
        examples = list(map(make_example, read_labelled(test, nlp)))
        docs = [example.predicted.copy() for example in examples]
        nlp("Warm.")
        speeds.append(sum(map(len, docs)) / seconds(lambda: list(nlp.pipe(docs))))  # noqa: B023
    return 100 * nlp.evaluate(examples)[key], max(speeds)


def udpipe_results(model: Path, test: Path, key: str) -> tuple[float, float]:
    from ufal import udpipe

    def analyses(sentences: list) -> list[tuple[str, ...]]:
        return [(w.upostag, w.xpostag, w.feats, w.lemma) for s in sentences for w in s.words[1:]]

    tagger, sentences = udpipe.Model.load(str(model)), udpipe_sentences(test)
    gold = analyses(sentences)
    taken = seconds(lambda: [tagger.tag(sentence, "") for sentence in sentences], 3)
    right = sum(true == guess for true, guess in zip(gold, analyses(sentences), strict=True))
    return 100 * right / len(gold), len(gold) / taken


def compare(args: argparse.Namespace, peer: str, results: Callable, key: str) -> None:
    test, (theirs, their_time) = part(args.data, "test"), trained_peer(peer, args.data, args.work)
    ours, our_time = train_ours(args)
    their_score, their_speed = results(theirs, test, key)
    our_score, our_speed = spacy_results(ours, test, key)
    print_row("System", key, "Training, CPU s", "Tokens/s")
    print_row(peer, f"{their_score:.2f}", their_time, their_speed)
    print_row("ours", f"{our_score:.2f}", our_time, our_speed)
    print_row("ratio", "", their_time / our_time, our_speed / their_speed)


def verb_features(token: Token) -> Iterator[str]:
    """Words within 10 tokens, word and tag bigrams within 2, and the verb's edges."""
    doc, i = token.doc, token.i
    yield from (f"near={other.lower_}" for other in doc[max(i - 10, 0) : i + 11] if other != token)
    chain = [("X", "X") if t == token else (t.lower_, t.tag_) for t in doc[max(i - 2, 0) : i + 3]]
    yield from (f"{a}+{b}" for first, second in pairwise(chain) for a in first for b in second)
    yield f"head={token.dep_} {token.head.lemma_ if token.head != token else ''}"
    for child in token.children:
        yield from (f"{child.dep_}={child.lemma_}", f"{child.dep_}={child.tag_}")
        yield from (f"{child.lemma_}>{below.lemma_}" for below in child.children)


def sklearn_error(train: list[Doc], test: list[Doc]) -> float:
    """One logistic regression for each pair of verbs."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    verbs = [[t for doc in docs for t in doc if t.pos_ == "VERB"] for docs in (train, test)]
    counts = Counter(token.lemma_ for token in verbs[0])
    targets = sorted((verb for verb in counts if counts[verb] >= 50), key=lambda v: (-counts[v], v))
    pair_of = {verb: i // 2 for i, verb in enumerate(targets[: len(targets) // 2 * 2])}
    cases = defaultdict(lambda: ([], []))
    for side, tokens in enumerate(verbs):
        for token in (token for token in tokens if token.lemma_ in pair_of):
            cases[pair_of[token.lemma_]][side].append(
                (dict.fromkeys(verb_features(token), 1), token.lemma_)
            )
    wrong = []
    for seen, unseen in cases.values():
        model = make_pipeline(DictVectorizer(), LogisticRegression()).fit(*zip(*seen, strict=True))
        if unseen:
            features, answers = zip(*unseen, strict=True)
            wrong += list(model.predict(features) != answers)
    return sum(wrong) / len(wrong)


def prediction(args: argparse.Namespace) -> None:
    """Training and ranking, from Docs that are already in memory."""
    config = spacy.util.load_config(CONFIGS / "prediction.cfg")
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    train, test = (read_labelled(part(args.data, name), nlp) for name in ("train", args.test))
    examples, answers = list(map(make_example, train)), list(map(make_example, test))
    predictor = nlp.get_pipe("word_predictor")

    def our_error() -> float:
        nlp.initialize(lambda: examples)
        predictor.update(examples)
        return predictor.score(answers)["word_error_rate"]

    print_row("System", "Word error rate", "Seconds")
    for name, job in [
        ("scikit-learn", lambda: sklearn_error(train, test)),
        ("ours", our_error),
    ] * 2:
        start = time.perf_counter()
        print_row(name, 100 * job(), time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["ner", "morphology", "prediction"])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--lang", default="en")
    parser.add_argument("--classes", type=Path)
    parser.add_argument("--test", default="test", help="for prediction: the file to score")
    args = parser.parse_args()
    with threadpool_limits(1):
        if args.task == "ner":
            compare(args, "spacy", spacy_results, "ents_f")
        elif args.task == "morphology":
            compare(args, "udpipe", udpipe_results, "joint_acc")
        else:
            prediction(args)


if __name__ == "__main__":
    main()
