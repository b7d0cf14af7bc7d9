"""`pfnet`: picks the subcommand, and turns the user's mistakes into one sentence."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from pfnet_core.errors import PFNetError, explain

_COMMANDS = {
    "complete": "complete a file or a folder of files",
    "train": "train a model, or resume a run",
    "evaluate": "score a model beside the published figures",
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
        import_module(f"pfnet_core.cli.{command}").main(argv[1:])
    except (PFNetError, OSError) as error:
        print(f"pfnet: {explain(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
