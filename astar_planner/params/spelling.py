"""Finds misspelt parameter names, which ROS would ignore while the default stays in force.

A node is also given parameters that are meant for others: those of ROS itself, of a `/**` section,
and of the Nav2 plugins that it replaces. ROS does not say which section each came from, so an
unknown name is refused only if it is clearly a typo. One that is merely similar gets a warning.
"""

import difflib
from collections.abc import Collection

from astar_planner.settings import normalised

# A shorter name is often one letter from another real one: `weight` and `height`, `seed`, `speed`.
_MIN_LENGTH_FOR_TYPOS = 7
_MIN_SIMILARITY = 0.8  # difflib's ratio


def is_misspelling(given: str, name: str) -> bool:
    """Whether `given` is `name` with other capitals or hyphens, or with one typo.

    A typo is two neighbouring letters swapped, or one letter added, dropped or changed.

    >>> is_misspelling("robot_raduis", "robot_radius"), is_misspelling("height", "weight")
    (True, False)
    """
    if given == name or "." in given:
        return False
    typed = normalised(given)
    shorter = min(len(typed), len(name))
    same = next((i for i in range(shorter) if typed[i] != name[i]), shorter)
    typed_rest, rest = typed[same:], name[same:]
    if typed_rest == rest[:2][::-1] + rest[2:]:  # also true if both are empty
        return True
    # A numbered or plural form, such as `scan_topic2`, is more likely another node's than a typo.
    is_plural = typed_rest == "s" and not name.endswith("s")
    if len(name) < _MIN_LENGTH_FOR_TYPOS or (not rest and (typed_rest.isdigit() or is_plural)):
        return False
    return rest == typed_rest[1:] or rest[1:] in (typed_rest, typed_rest[1:])


def similar_names(given: Collection[str], read: Collection[str]) -> dict[str, str]:
    """For each given name that was not read, the most similar one in its section that was."""
    similar = {}
    for unknown in sorted({*given} - {*read}):
        section, dot, last = unknown.rpartition(".")
        siblings = [name.rpartition(".")[2] for name in read if name.rpartition(".")[0] == section]
        for nearest in difflib.get_close_matches(normalised(last), siblings, 1, _MIN_SIMILARITY):
            similar[unknown] = section + dot + nearest
    return similar
