"""The names of columns and the numbers in a table, as people and spreadsheets write them."""

import re


def column_key(name: object) -> str:
    """So that `X (m)` and `Yaw [deg]` are `x` and `yawdeg`."""
    return re.sub(r"^([xy])(m|metres|meters)$", r"\1", re.sub(r"[^\w°]|_", "", str(name).lower()))


def table_number(name: str, cell: str) -> float:
    """Its decimal mark may be a comma.

    >>> table_number("x", " -1,5")
    -1.5
    """
    try:
        if abs(number := float(cell.replace("\N{MINUS SIGN}", "-").replace(",", "."))) < 1e12:
            return number
    except ValueError:
        pass
    raise ValueError(f"{name} must be a number such as -1.5, got {cell!r:.40}")
