import argparse
import signal
import sys

from . import bounds, rounds

COMMANDS = {"faults": rounds, "bounds": bounds}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/campaign")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(
            name, help=module.__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
        )
        command.add_argument("--check-arguments", action="store_true", help=argparse.SUPPRESS)
        module.add_arguments(command)
    args = parser.parse_args()
    if args.check_arguments:
        return

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if problems := COMMANDS[args.command].run(args):
        sys.exit("\n".join(["FAILED", *problems]))
    print("PASSED")


main()
