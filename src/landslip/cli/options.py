"""Messages about a layer name the keys of a study file. A command may have options instead."""

import re
from collections.abc import Iterable


def as_options(message: str, keys: Iterable[str]) -> str:
    """The message, with `assume_crs = "EPSG:4326"` as --assume-crs "EPSG:4326", and so on."""
    key = f"(?P<key>{'|'.join(keys)})"
    forms = (
        rf'\{{ path = "[^"]*", {key}(?: = (?P<value>"[^"]*")) \}}',
        rf"`{key}(?: = (?P<value>[^`]*))?`",
        # The place of a fault, as in "sites.csv, assume_crs: ...".
        rf"(?:^|(?<=, )){key}(?P<value>)(?=: )",
    )
    for form in forms:
        message = re.sub(form, _option, message)
    return message


def _option(found: re.Match[str]) -> str:
    option = f"--{found['key'].replace('_', '-')}"
    return f"{option} {found['value']}" if found["value"] else option
