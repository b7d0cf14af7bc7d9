"""The models that can be chosen, and the folders of results that stand in for them."""

from collections import Counter

from pfnet_core.models.loading import ready_models
from workbench.state.result import ModelChoice


class Shelf:
    def __init__(self, device: str) -> None:
        self.models = ready_models()
        """The bundled ones, and every other that has loaded."""
        self.results: list[str] = []
        """Folders of other methods' results."""
        self._device, self._openings = device, Counter[str]()

    def choice(self, source: str) -> ModelChoice:
        return ModelChoice(source, self._device, self._openings[source])

    def reopen(self, source: str) -> None:
        """Have it read anew, since a file may have been replaced, or a folder gained some."""
        self._openings[source] += source not in ready_models()

    def add_model(self, source: str) -> None:
        self.models = list(dict.fromkeys([*self.models, source]))

    def add_results(self, folder: str) -> None:
        self.reopen(folder)
        self.results = list(dict.fromkeys([*self.results, folder]))
