"""What the commands print. A terminal would obey the control characters in a user's text."""

import sys


def printable(line: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)


def tell(program: str, kind: str, message: object) -> None:
    print(f"{program}: {kind}:", *map(printable, str(message).splitlines()), file=sys.stderr)
