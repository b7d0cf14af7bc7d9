"""The questions that a protocol asks of a data set's split."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pfnet_core.datasets import Benchmark, Dataset, Entry, Subset
from pfnet_core.datasets.synsets import SYNSETS
from pfnet_core.errors import PFNetError
from pfnet_core.evaluation.conventions import Convention, convention_of, own_protocol
from pfnet_core.evaluation.pairs import INPUT_SIZE, Pair, corner_pair, corner_views, thinned
from pfnet_core.evaluation.protocols import Case, Protocol, is_pair, is_view, make_case
from pfnet_core.evaluation.views import View, make_view
from pfnet_core.geometry import Pose

Question = Case | View | Pair


@dataclass(frozen=True)
class Key:
    """Names one question."""

    index: int
    """The shape's, in the data set."""
    entry: Entry
    view: str = ""
    """Which of the shape's inputs, where it has several or they are named."""

    def __str__(self) -> str:
        return "/".join(filter(None, (self.entry.category, self.entry.id, self.view)))


@dataclass(frozen=True)
class Setting:
    data: str
    split: Subset
    protocol: Protocol
    per_category: int | None = None
    """How many shapes of each category were scored at most, if not all."""
    raw: bool = False
    """Whether the user asked for no settling."""
    category_given: bool = True

    def __str__(self) -> str:
        split = "all splits" if self.split == "all" else f"{self.split} split"
        some = f" (the first {self.per_category} of each category)" if self.per_category else ""
        return f"{self.data}, {split}{some}, protocol {self.protocol}"


class Suite:
    def __init__(
        self,
        dataset: Dataset,
        protocol: Protocol | None = None,
        split: Subset = "test",
        per_category: int | None = None,
    ) -> None:
        """`protocol` is by default the data set's own."""
        self.dataset, self.split, self.per_category = dataset, split, per_category
        self.protocol = protocol or own_protocol(dataset)
        if self.protocol == "stored" and not dataset.has_partials:
            raise PFNetError(f"{dataset.name} has no partial clouds: choose another protocol.")
        if self.protocol != "stored" and not dataset.has_truth:
            raise PFNetError(f"{dataset.name} has no complete shapes: its protocol is stored.")
        self.indices = dataset.indices(split, per_category)
        self._shape = lru_cache(1)(dataset.__getitem__)

    def __str__(self) -> str:
        return str(self.setting)

    @property
    def setting(self) -> Setting:
        return Setting(self.dataset.name, self.split, self.protocol, self.per_category)

    @cached_property
    def keys(self) -> list[Key]:
        return [key for index in self.indices for key in self.keys_of(index)]

    @property
    def convention(self) -> Convention | None:
        """None under the protocols that score the new points alone."""
        return convention_of(self.dataset, self.protocol) if is_pair(self.protocol) else None

    def keys_of(self, index: int) -> list[Key]:
        views = [""]
        if self.protocol == "stored":
            views = self.dataset.views(index)
        elif is_pair(self.protocol):
            views = corner_views(self.protocol)
        return [Key(index, self.dataset.entries[index], view) for view in views]

    def file_name(self, key: Key) -> str:
        """As the benchmarks file a cloud."""
        category, benchmark = key.entry.category, self.dataset.benchmark
        if benchmark and benchmark.is_from_shapenet:
            category = SYNSETS.get(category, category)
        return "/".join(filter(None, (category, key.entry.id, key.view))) + ".pcd"

    def question(self, key: Key) -> Question:
        if self.protocol == "stored":
            return self._stored(key)
        shape = self._shape(key.index)
        if is_pair(self.protocol):
            return corner_pair(shape, key.view)
        if is_view(self.protocol):
            return make_view(shape, self.protocol)
        return make_case(shape, self.protocol, self._numbers[key.index])

    def _stored(self, key: Key) -> Pair:
        dataset, partial = self.dataset, self.dataset.partial(key.index, key.view)
        if dataset.benchmark in (Benchmark.PCN, Benchmark.KITTI):
            partial = thinned(partial, INPUT_SIZE, key.entry)
        truth = self._shape(key.index).points if dataset.has_truth else None
        return Pair(key.entry, partial, truth, Pose() if dataset.benchmark else None)

    @cached_property
    def _numbers(self) -> list[int]:
        """Each shape's place among those of its category and split."""
        seen, numbers = Counter[tuple[str, str]](), []
        for entry in self.dataset.entries:
            numbers.append(seen[entry.category, entry.split])
            seen[entry.category, entry.split] += 1
        return numbers
