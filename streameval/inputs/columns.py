"""What a column is, as far as its name and its first cells show."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import combinations
from typing import TypeAlias

from streameval._base.times import RECENT_UNIX_TIMES
from streameval.events import OP_WORDS, Op
from streameval.inputs.cells import Table, texts
from streameval.inputs.notations import is_blank, kind_of
from streameval.inputs.reading import UNITS_PER_SECOND, Reading

HeaderTest: TypeAlias = Callable[[list[str]], bool]
Choice: TypeAlias = "dict[str, Column]"  # of columns for roles; the empty one does without

MOST_CHOICES = 4

# Whole names for a role.
_NAMES = {
    "time": "time timestamp t date datetime ts unixtime unixts epoch when datum zeit fecha",
    "weight": "weight w count weights wt value strength frequency freq n gewicht poids peso",
    "source": "source src from sender i u node1 origin head caller quelle von origen",
    "target": "target dst to recipient j v node2 dest destination tgt trg receiver recipients "
    "receivers targets tail callee ziel an nach cible destino",
    "op": "op action operation",
}
# Words that mark a role inside a longer name, such as `FromNodeId` or `created_at`.
_WORDS = {
    "time": "timestamp time datetime date ts at epoch",
    "weight": "weight",
    "source": "source src from sender orig caller",
    "target": "target dst dest destination to recipient recipients receiver resp callee",
    "op": "op action",
}
# Words that make a name stand for something about a role, as in `source_port` or `time_spent`.
DETAILS = (
    "port p type kind count spent taken elapsed duration length zone birth class group country "
    "balance bytes pkts packets"
)
THINGS = "node vertex id user person actor character member name author protein gene player"
OWNERS = "user account author profile member customer birth birthday dob joined registered"
ENDINGS = "end ended stop finish terminus until deleted deletion removed closed expires last"
GROUPS = "group class cluster community department dept team category faction club truth partition"
_ITEMS = (
    "item product movie film book tweet post page song track artist tag hashtag url link business "
    "article paper video repo group event thread question venue location game app course shop "
    "store merchant restaurant subreddit channel forum topic project package asin isbn sku album "
    "anime recipe story news ad hotel place poi document keyword school club board "
    "committee bill job skill drug disease"
)
_AMOUNTS = (
    "amount total sum count num n score volume similarity affinity confidence probability "
    "correlation intensity"
)
_UNITS = {
    "s": "s sec secs seconds",
    "ms": "ms msec millis milliseconds",
    "us": "us usec µs micros microseconds",
    "ns": "ns nsec nano nanos nanoseconds",
}
# The one word by which two names differ, if they are a pair.
_NUMBERED = "1/2 a/b 0/1 x/y i/j u/v"
_ENDS = (
    "start/end v/w a/b x/y ego/alter parent/child citing/cited follower/followee follower/followed "
    "follower/following user/friend person/friend subject/object regulator/target seller/buyer"
)
INTERVALS = (
    "start/end start/stop start/finish begin/end onset/terminus from/to from/until since/until "
    "started/ended created/deleted creation/deletion added/removed opened/closed joined/left "
    "followed/unfollowed friended/unfriended connected/disconnected beginn/ende"
)

YEARS = (1900, 2100)
DIGIT_DATES, _DIGIT_TIMES = (19_700_000, 21_000_000), (1.97e13, 2.1e13)
SPREADSHEET_DAYS = (36_526, 51_136)  # from 2000 to 2040
_1990 = 630_000_000
_BEYOND_CHANCE = 4  # so many values come in order once in 24 times
_MOST_PAIRED = 40  # names further to the right are not compared with each other
_PLAIN_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_TRUTH_VALUES = {"T", "F", "true", "false", "True", "False", "TRUE", "FALSE"}
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# How dates start in forms that only `time_format` reads, or a time of day anywhere in a cell.
_LIKE_A_DATE = re.compile(
    rf"""(?:(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])  # 2030-01
    |(?:19|20)\d\d[- ]?[qh][1-4]|q[1-4][-/ ](?:19|20)\d\d  # 2030-Q1
    |\d\d?[-/. ]+[^\W\d]{{3,}}[-/., ]+\d\d(?:\d\d)?  # 31. Jänner 2030
    |(?:{_MONTH})[a-z]*[- ]\d\d(?:\d\d)?  # Jan-30
    |(?:.{{0,20}}\d\ )?\d\d?:\d\d(?::\d\d)?  # 9:05
    )(?:[-/ T].{{0,30}})?""",
    re.VERBOSE | re.IGNORECASE,
)
# As R, Spark, DuckDB and pandas name the columns of a file that has no header.
_PLACEHOLDER = re.compile(r"(v|x|_c|col|column|var|)_?\d+", re.IGNORECASE)
_TEXT_FORMS = {
    "code": r"<.*|\w+://.*|[^@]+@.+|\S*\d\S*",  # a link, an address, or anything with a digit
    "prose": r"(\S+\s+){6}.*",
    "word": r".*",
}


class Column:
    """A column's first cells, its name if it has one, and its position.

    Attributes:
        rows: The cell in each row.
        cells: Those that are not empty.
        role: The role that its name claims.
        rest: What else its name says: `ip` for `src_ip`, and nothing for `src`.
        form: What most cells look like: `number`, `date` or some kind of text. Empty if all are.
        numbers: The cells that are numbers, or none unless most are.
        has_times: Whether it holds dates or Unix times.
        may_have_times: Whether it holds numbers that rise, or that could be years or days.
        has_ops: Whether all cells are words or signs for kinds of event, and some add.
    """

    def __init__(self, cells: Iterable[str], name: str = "", at: int = 0) -> None:
        self.name, self.at = name, at
        self.rows = list(cells)
        self.cells = [cell for cell in self.rows if cell]
        self.values = set(self.cells)
        self.role, self.rest = claim_of(name)
        forms = Counter(map(_form_of, self.cells))
        self.form = max(forms, key=forms.__getitem__, default="")
        plain = filter(_PLAIN_NUMBER.fullmatch, self.cells if self.form == "number" else ())
        self.numbers = [float(cell.replace(",", ".")) for cell in plain]

        is_in_order = self.numbers == sorted(self.numbers)
        earliest, latest = RECENT_UNIX_TIMES
        if not is_in_order:  # large ids can look like early times
            earliest = _1990
        unix_times = [(earliest * size, latest * size) for size in UNITS_PER_SECOND.values()]
        self.has_times = self.form == "date" or self.lies_within(*unix_times)
        rises = is_in_order and len(set(self.numbers)) >= _BEYOND_CHANCE
        are_like_dates = self.lies_within(YEARS, SPREADSHEET_DAYS, DIGIT_DATES, _DIGIT_TIMES)
        self.may_have_times = rises or are_like_dates
        ops = {OP_WORDS.get(cell.lower()) for cell in self.values}
        self.has_ops = None not in ops and bool(ops - {Op.REMOVE})

    @property
    def is_like_dates(self) -> bool:
        """Whether it seems to hold dates or times of day, though not in a form that is known."""
        is_text = self.form not in ("", "number", "date")
        return is_text and all(map(_LIKE_A_DATE.fullmatch, self.cells))

    @property
    def has_decimals(self) -> bool:
        """Whether it holds numbers, and some have a decimal mark."""
        return bool(self.numbers) and any("." in cell or "," in cell for cell in self.cells)

    @property
    def has_a_value(self) -> bool:
        """Whether any cell is a number or a date."""
        return any(kind_of(cell) != "text" for cell in self.cells)

    @property
    def may_have_ids(self) -> bool:
        """Whether it could hold vertices. A long list of targets looks like prose."""
        if self.form == "date" or any(number % 1 for number in self.numbers):
            return False
        if self.values and self.values <= _TRUTH_VALUES:
            return False
        return self.role in ("source", "target") or self.form not in ("", "prose")

    def lies_within(self, *ranges: tuple[float, float]) -> bool:
        """Say whether it holds numbers, which all lie in one of some ranges."""
        return bool(self.numbers) and any(
            low <= min(self.numbers) and max(self.numbers) <= high for low, high in ranges
        )

    def shared_with(self, other: Column) -> int:
        """Count the values that are in both columns, as vertices are at both ends."""
        loops = sum(a == b for a, b in zip(self.rows, other.rows, strict=True) if a)
        if 2 * loops > len(self.rows):  # a column that repeats another is no second end
            return 0
        return sum(not is_blank(value) for value in self.values & other.values)


def columns_of(table: Table) -> list[Column]:
    """Return a table's columns, as its head shows them."""
    positions = range(table.width)
    return [Column(texts(table.head.column(at)), table.name_of(at), at) for at in positions]


def are_placeholders(names: list[str]) -> bool:
    """Say whether the names in a header only count its columns, as `V1,V2,V3` do."""
    return len(names) > 2 and all(map(_PLACEHOLDER.fullmatch, names))


def choices_of(role: str, columns: Iterable[Column]) -> list[Choice]:
    """Return the choices for a role that one of some columns must have."""
    return [{role: column} for column in columns][:MOST_CHOICES]


def open_choices(role: str, likely: list[Column], possible: list[Column]) -> list[Choice]:
    """Return the choices for a role that no column is sure to have, the likeliest first."""
    unlikely = [column for column in possible if column not in likely]
    return [*choices_of(role, likely), {}, *choices_of(role, unlikely)]


def is_typed(cells: Iterable[str]) -> bool:
    """Say whether over nine in ten cells that are not empty are numbers or dates."""
    kinds = [kind_of(cell) for cell in cells if cell]
    return 10 * kinds.count("text") < len(kinds)


@lru_cache(maxsize=1024)
def words_in(name: str) -> list[str]:
    """Split a name at capitals, digits and punctuation, and put it in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def has_word(name: str, *vocabularies: str) -> bool:
    """Say whether a name holds one of some words."""
    return any(word in words.split() for words in vocabularies for word in words_in(name))


def claim_of(name: str) -> tuple[str | None, list[str]]:
    """Return the role that a name claims, and its other words. `src_port` claims none."""
    words = words_in(name)
    for role, names in _NAMES.items():
        if "".join(words) in names.split():
            return role, []
    for role, marks in _WORDS.items():
        if has_word(name, marks) and not has_word(name, DETAILS):
            return role, [word for word in words if word not in marks.split()]
    return None, words


def unit_of(name: str) -> str | None:
    """Return the unit of time that a name states, as `timestamp_ms` does."""
    return next((unit for unit, words in _UNITS.items() if has_word(name, words)), None)


def names_the_hour(name: str) -> bool:
    """Say whether a name is that of the hour of a day. `hours` is an amount."""
    return name.lower() in ("hour", "hr", "hour_of_day")


def differ_by(one: str, other: str, pairs: str) -> bool:
    """Say whether two names differ just by one of some pairs of words."""
    first, second = words_in(one), words_in(other)
    differences = [f"{a}/{b}" for a, b in zip(first, second, strict=False) if a != b]
    return len(first) == len(second) and len(differences) == 1 and differences[0] in pairs.split()


def are_ends(one: str, other: str) -> bool:
    """Say whether two names are a usual pair for the ends of an edge, as `V1` and `V2` are."""
    if one == other:  # such as `Account` for the payer, and again for the payee
        return has_word(one, THINGS, OWNERS)
    are_numbered = len(words_in(one)) > 1 and differ_by(one, other, _NUMBERED)
    return are_numbered or differ_by(one, other, _ENDS)


def names_an_item(name: str) -> bool:
    """Say whether a name is like `item_id` or `tags`, but not like `post_author`."""
    singular = " ".join(word.removesuffix("s") for word in words_in(name))
    return has_word(f"{name} {singular}", _ITEMS) and not has_word(
        name, "user author account owner"
    )


def names_an_amount(name: str) -> bool:
    """Say whether a name is in the plural, as `hours` is, or else is like `total`."""
    is_plural = any(re.fullmatch(r".+[^sui]s", word) for word in words_in(name))
    return is_plural or has_word(name, _AMOUNTS)


def may_be_two_kinds(one: str, other: str) -> bool:
    """Say whether nothing shows that two names are for the ends of a tie between equals."""
    if not (one and other) or claim_of(one)[0] or claim_of(other)[0] or are_ends(one, other):
        return False
    # `author` goes with `parent_author`, and `rater` with `ratee`.
    stems = [{word[:4] for word in words_in(name)} - {"id", "no", "nr"} for name in (one, other)]
    return stems[0].isdisjoint(stems[1])


def names_several(name: str) -> bool:
    """Say whether a name is like `hashtags` or `recipients`."""
    singular = " ".join(word[:-1] for word in words_in(name) if word.endswith("s"))
    return has_word(singular, _ITEMS, THINGS, _WORDS["target"], "mention")


def names_an_edge(cells: list[str]) -> bool:
    """Say whether a row is a header with a source and a target."""
    if any(kind_of(cell) != "text" or "@" in cell[1:] for cell in cells):
        return False
    things = [cell for cell in cells[:_MOST_PAIRED] if has_word(cell, THINGS)]
    are_numbered = any(differ_by(*pair, _NUMBERED) for pair in combinations(things, 2))
    return are_numbered or {"source", "target"} <= {claim_of(cell)[0] for cell in cells}


def header_test(reading: Reading) -> HeaderTest:
    """Return the test for a header: it has the names that the user gave, or else usual ones."""
    named = (name for name in reading.wanted.values() if isinstance(name, str))
    names = {name.casefold() for name in named if "+" not in name}
    if not names:
        return names_an_edge
    return lambda cells: names_an_edge(cells) or names <= {cell.casefold() for cell in cells}


def is_usual_name(name: str) -> bool:
    """Say whether a word is often a column's name. A single letter is more often a vertex."""
    return len(name) > 1 and bool(claim_of(name)[0] or has_word(name, THINGS, OWNERS))


def may_name_an_edge(cells: list[str]) -> bool:
    """Say whether a row would be a usual header, if its cells were no vertices."""
    names = [cell for cell in cells[:_MOST_PAIRED] if len(cell) > 1]  # `a,b` is an edge
    usual = list(filter(is_usual_name, names))
    items = [name for name in names if name not in usual and names_an_item(name)]
    if len(usual) > 1 or (usual and items):
        return True
    return any(are_ends(*pair) for pair in combinations(names, 2))


def names_a_vertex(cells: list[str]) -> bool:
    """Say whether a row is the header of a table about vertices."""
    if len(cells) < 2 or any(kind_of(cell) != "text" for cell in cells):
        return False
    words = words_in(cells[1] if has_word(cells[0], GROUPS) else cells[0])
    usual = f"{THINGS} nodes vertices members employee student email label".split()
    return bool(words) and set(words) <= set(usual)


def _form_of(cell: str) -> str:
    if (kind := kind_of(cell)) != "text":
        return kind
    return next(form for form, text in _TEXT_FORMS.items() if re.fullmatch(text, cell[:200], re.S))
