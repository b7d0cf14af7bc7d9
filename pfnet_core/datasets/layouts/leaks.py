"""Keeping the copies of an object in a folder of pairs on one side of the split."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pfnet_core.datasets.layouts.listing import Listing
from pfnet_core.datasets.shape import Split
from pfnet_core.datasets.splits import assign_splits, split_named
from pfnet_core.datasets.twins import Twins
from pfnet_core.errors import PFNetError, explain
from pfnet_core.formats import read_cloud

_PRECEDENCE = ("test", "val", "train", None)


def without_leaks(listing: Listing, progress: Callable[[int, int], None]) -> Listing:
    """A copy may come with another view, so it stays, in the first one's split.

    It is left out only where its folder names another split.
    """
    records = {Path(each.complete.file): each for each in listing.records if each.complete}
    given: dict[Path, Split | None] = {file: split_named(file.parent.parts) for file in records}
    twins, firsts, notes = Twins(), dict[Path, Path](), list(listing.notes)
    for done, file in enumerate(sorted(records, key=lambda f: _PRECEDENCE.index(given[f])), 1):
        progress(done, len(records))
        try:
            first = twins.earlier(file, read_cloud(listing.root / file)) or file
        except (PFNetError, OSError) as error:
            notes.append(explain(error))
            continue
        if given[file] in (None, given[first]):
            firsts[file] = first
        else:
            notes.append(f"{listing.root / file} is the same object as {listing.root / first}.")
    if not firsts:
        raise PFNetError(f"{listing.root} has no usable pair. {notes[-1]}")
    splits = assign_splits(
        [records[first].entry.id for first in firsts.values()],
        [given[first] for first in firsts.values()],
    )
    kept = [records[file].in_split(split) for file, split in zip(firsts, splits, strict=True)]
    return replace(listing, records=kept, notes=notes)
