"""`pfnet`: picks the subcommand, and turns the user's mistakes into one sentence."""

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from importlib import import_module

from pfnet_core.errors import PFNetError, explain

_COMMANDS = {
    "complete": "complete a file or a folder of files",
    "train": "train a model, or resume a run",
    "evaluate": "score models and others' results beside the published figures",
    "robustness": "chart models' errors as their inputs get worse",
    "export": "write a run's weights as one small file",
    "models": "list the models, their sizes and scores",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser("pfnet", description="Point-cloud completion.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(argv[:1]).command
    try:
        # Only the chosen command is imported, as most of them load torch.
        module = import_module(f"pfnet_core.cli.{command}")
        _refuse_repeats(argv[1:], getattr(module, "REPEATABLE", ()))
        module.main(argv[1:])
    except (PFNetError, OSError) as error:
        print(f"pfnet: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _refuse_repeats(argv: Sequence[str], repeatable: Sequence[str]) -> None:
    """The parser would keep the last, and drop the others without a word."""
    options = Counter(word.partition("=")[0] for word in argv if word.startswith("--"))
    for option, count in options.items():
        if count > 1 and option not in repeatable:
            raise PFNetError(f"{option} is given {count} times, but this command takes it once.")
