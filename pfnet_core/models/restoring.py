"""From a stored config and its tensors to a network, at a cost that the tensors bound."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from pfnet_core.errors import PFNetError
from pfnet_core.models.network import Predictor
from pfnet_core.models.spec import ModelSpec
from pfnet_core.storage.records import from_fields

_MAX_SIZES = {"input_size": 32_768, "scales": 32_768, "tokens": 2048, "loss_grid": 256}
"""Sizes that cost memory when a network runs, and that none of its tensors shows."""
_SLACK = 2
"""A network may replace some of its parameters as it is built."""


def restore_network(
    spec: ModelSpec, fields: dict[str, Any], tensors: Mapping[str, Tensor], source: Path
) -> Predictor:
    """`fields` are those of its config, and `source` is the file to blame."""
    config = from_fields(type(spec.config), fields, source)
    try:
        with _no_larger_than(tensors):
            network = spec.build(config)
        network.load_state_dict(tensors)
    except (RuntimeError, ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise PFNetError(f"The tensors in {source} do not fit the model it describes.") from error
    sizes = vars(config) | {"input_size": getattr(network, "input_size", ())}
    for name, limit in _MAX_SIZES.items():
        value = sizes.get(name, ())
        for size in value if isinstance(value, tuple) else [value]:
            if isinstance(size, int) and not 1 <= size <= limit:
                raise PFNetError(
                    f"{source} is damaged ({name} must be from 1 to {limit:,}, not {size:,})."
                )
    return network


@contextmanager
def _no_larger_than(tensors: Mapping[str, Tensor]) -> Iterator[None]:
    """Stop a network's construction as soon as it outgrows `tensors`.

    A layer registers a parameter before it fills it, and until then it takes no memory. The meta
    device would do as well, but costs seconds of imports.
    """
    thread, parameters = threading.get_ident(), _SLACK * len(tensors)
    numbers = _SLACK * sum(tensor.numel() for tensor in tensors.values())

    def spend(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
        nonlocal parameters, numbers
        if threading.get_ident() == thread and not nn.parameter.is_lazy(parameter):
            parameters, numbers = parameters - 1, numbers - parameter.numel()
            if min(parameters, numbers) < 0:
                raise ValueError("The network is larger than its tensors.")

    with nn.modules.module.register_module_parameter_registration_hook(spend):
        yield
