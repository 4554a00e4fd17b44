"""What a report has overwritten so far, so that one which is cut short has never been made."""

from __future__ import annotations

from typing import Any

_ABSENT = object()


class Draft(list[tuple[dict[Any, Any], Any, Any]]):
    """Earlier values, each with its mapping and its key. Clearing it makes the changes final."""

    def put(self, mapping: dict[Any, Any], key: Any, value: Any) -> None:
        """Change an entry; None removes it."""
        self.append((mapping, key, mapping.get(key, _ABSENT)))
        if value is None:
            mapping.pop(key, None)
        else:
            mapping[key] = value

    def keep(self, owner: object, *names: str) -> None:
        """Remember some attributes, which may then be replaced but not changed in place."""
        attributes = vars(owner)
        for name in names:
            self.append((attributes, name, attributes[name]))

    def take_back(self) -> None:
        """Undo the changes. If that is cut short too, it can be done again."""
        for mapping, key, value in reversed(self):
            if value is _ABSENT:
                mapping.pop(key, None)
            else:
                mapping[key] = value
