"""Putting a suite's questions to several methods, and noting what qualifies their scores."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pfnet_core.datasets import Benchmark, Dataset
from pfnet_core.errors import PFNetError
from pfnet_core.evaluation import published
from pfnet_core.evaluation.matching import References
from pfnet_core.evaluation.methods import Method
from pfnet_core.evaluation.overlap import overlap_note
from pfnet_core.evaluation.pairs import Pair, score_pair
from pfnet_core.evaluation.scoreboard import AnyScore, Scoreboard
from pfnet_core.evaluation.suite import Key, Suite
from pfnet_core.geometry import Points

_NAMED_MISSING = 5


def score_methods(
    suite: Suite,
    methods: Sequence[Method],
    *,
    references: References | None = None,
    track: Callable[[list[Key]], Iterable[Key]] = iter,
    raw: bool = False,
    category_given: bool = True,
) -> Scoreboard:
    """Score all on the questions that all answer. The last two arguments are for the record."""
    if repeated := [n for n, count in Counter(each.name for each in methods).items() if count > 1]:
        raise PFNetError(f"{repeated[0]} is given twice.")
    missing = {each.name: [key for key in suite.keys if not each.answers(key)] for each in methods}
    missing = {name: keys for name, keys in missing.items() if keys}
    lacking = {key for keys in missing.values() for key in keys}
    if not (keys := [key for key in suite.keys if key not in lacking]):
        raise PFNetError(
            f"No shape of {suite} has a result in {' and in '.join(missing)}: "
            f"a file should be called like {suite.file_name(suite.keys[0])}."
        )
    convention, scores = suite.convention, {each.name: list[AnyScore]() for each in methods}
    resized = dict[str, None]()
    for key in track(keys):
        question = suite.question(key)
        for method in methods:
            if isinstance(question, Pair):
                assert convention is not None
                output = method.output(key, question)
                if question.complete is not None and len(output) != len(question.complete):
                    resized[method.name] = None
                scores[method.name].append(score_pair(question, output, convention, references))
            else:
                scores[method.name].append(method.score(key, question))
    setting = replace(suite.setting, raw=raw, category_given=category_given)
    caveats = _caveats(suite, methods, missing, references)
    if resized:
        caveats.append(
            f"Outputs of {', '.join(resized)} have another number of points than the truth, which "
            "shifts every measure, and DCD most."
        )
    return Scoreboard(setting, keys, scores, convention, _is_whole(suite, keys), missing, caveats)


def pcn_beside(dataset: Dataset) -> str | None:
    """Where PoinTr's instructions put it."""
    folder = Path(dataset.source).with_name("PCN")
    return str(folder) if folder.is_dir() else None


def cars_of(dataset: Dataset) -> Iterable[Points]:
    """What KITTI's outputs are matched against: the cars of every split."""
    cars = [index for index, entry in enumerate(dataset.entries) if entry.category == "Car"]
    if dataset.benchmark != Benchmark.PCN or not cars:
        raise PFNetError(f"MMD is measured against PCN's cars, which {dataset.source} lacks.")
    return (dataset[index].points for index in cars)


def _is_whole(suite: Suite, keys: Sequence[Key]) -> bool:
    if convention := suite.convention:
        expected = convention.test_inputs
    elif (suite.dataset.benchmark, suite.protocol) == (Benchmark.SHAPENET_PART, "paper"):
        expected = published.TEST_SHAPES
    else:
        return False
    return suite.split == "test" and len(keys) == expected


def _caveats(
    suite: Suite,
    methods: Sequence[Method],
    missing: dict[str, list[Key]],
    references: References | None,
) -> list[str]:
    notes = []
    for name, keys in missing.items():
        some = ", ".join(map(str, keys[:_NAMED_MISSING]))
        more = " and more" if keys[_NAMED_MISSING:] else ""
        notes.append(
            f"{name} has no result for {len(keys):,} of {len(suite.keys):,} inputs, on which "
            f"no method is scored: {some}{more}."
        )
    for each in methods:
        if each.unanswered:
            notes.append(f"{each.name} added nothing to {each.unanswered:,} of the inputs.")
        if note := overlap_note(each.name, each.training, suite.dataset, suite.split):
            notes.append(note)
    if references:
        notes.append(f"MMD is against {len(references.clouds):,} of PCN's cars.")
    elif not suite.dataset.has_truth:
        notes.append("MMD is left out, since it needs PCN's cars.")
    return notes
