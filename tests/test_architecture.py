import ast
import graphlib

from spacy_wordclasses.support import jit

LAYERS = [
    ["support"],
    ["storage"],
    ["learners"],
    ["classes"],
    ["induction"],
    ["formats"],
    ["counting"],
    ["annotation"],
    ["features"],
    ["tasks"],
    ["pipeline"],
    ["report"],
    ["api"],
    ["workflow", "cli"],
]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_a_folder_imports_only_from_those_above_it(root):
    package = root / "spacy_wordclasses"
    for path in package.glob("*/**/*.py"):
        own = DEPTH[path.relative_to(package).parts[0]]
        for first, *rest in imports(path):
            if first == "spacy_wordclasses":
                assert DEPTH.get(rest[0] if rest else "api", 0) <= own, f"{path} imports {rest}"
            assert first not in ("spacy", "thinc") or own >= DEPTH["formats"], f"{path} knows spaCy"


def test_no_module_lies_loose_and_no_two_import_each_other(root):
    package = root / "spacy_wordclasses"
    assert {path.name for path in package.glob("*.py")} == {"__init__.py", "__main__.py"}
    modules = {
        ".".join(p.relative_to(root).with_suffix("").parts): p for p in package.rglob("*.py")
    }
    graph = {
        name: {".".join(parts[:n]) for parts in imports(path) for n in (-1, None)} & modules.keys()
        for name, path in modules.items()
    }
    graphlib.TopologicalSorter(graph).prepare()  # raises on a cycle


def test_the_commands_and_the_workflow_work_through_the_api(root):
    for folder in ("cli", "workflow"):
        allowed = {"support", "storage", "api", "report", folder}
        for path in (root / "spacy_wordclasses" / folder).glob("*.py"):
            for first, *rest in imports(path):
                if first == "spacy_wordclasses" and rest and rest[0] in DEPTH:
                    assert rest[0] in allowed, f"{path} imports {rest}"


def test_kernels_are_compiled_again_when_a_constant_that_they_import_changes(tmp_path):
    def digest(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.py").write_text(text)
        return jit._kernel_sources_digest.__wrapped__(tmp_path)

    kernels = "from spacy_wordclasses.support.jit import kernel\nfrom spacy_wordclasses.a import A"
    first = digest(kernels=kernels, a="A = 1", b="B = 1")
    assert first == digest(b="B = 2") != digest(a="A = 2")
