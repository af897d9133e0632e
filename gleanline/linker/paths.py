"""What a file's path says of how current it is."""

import re
from functools import lru_cache

_STALE = r"(?:back-?ups?|bak|bkp|bkup|old|orig|archived?|copy|obsolete|deprecated|unused|previous|rollbacks?|undo|down)"
_STALE_PATH = re.compile(
    rf"""(?:^|[-_. /(]){_STALE}[-_. ()\d]*(?:/|\.\w+$)   # Sales_old/, load.bak2.sql
    | /(?:copy[ ]of[ ]|(?:old|bak|backup|zz+)[-_ ])[^/]*/ | /copy[ ]of[ ]   # old_Sales/, Copy of load.sql
    | [ ]\(\d\)(?:/|\.\w+$)   # Sales (2)/
    | /u\d[\d._]*__   # an undo migration
    """,
    re.IGNORECASE | re.VERBOSE,
)
_OTHER_PRODUCT = re.compile(r"/(?:postgres|postgresql|pgsql|oracle|mysql|sqlite)/", re.IGNORECASE)
_VERSION = re.compile(r"(?:/v?|(?=\d+\.\d)|(?=(?:19|20)\d\d-?[01]\d-?[0-3]\d))(\d+(?:[-_.]\d+)*)", re.IGNORECASE)
_NUMBER = re.compile(r"(\d{1,18})")


def staleness(path: str) -> int:
    """How many of its parts are named like a copy that was put aside, or for another database product.

    >>> staleness("dw/Sales - Copy/old/load.sql"), staleness("dw/Holdings/load.sql")
    (2, 0)
    """
    return len(_STALE_PATH.findall(path.replace("/", "//"))) + bool(_OTHER_PRODUCT.search(path))


@lru_cache(maxsize=256)
def standing(path: str) -> tuple[int, int, tuple[int, ...], tuple[int, ...]]:
    """Lower is better: not stale; then shallower; then with no version or date, or the later; then the later folder."""
    versions = [-int(digits) for version in _VERSION.findall(path) for digits in _NUMBER.findall(version)]
    folders = tuple(-int(digits) for digits in _NUMBER.findall(path.rpartition("/")[0].partition("/")[2]))
    return staleness(path), path.count("/"), (*versions, 1) if versions else (), folders


def is_named_for(path: str, schema: str, name: str) -> bool:
    """Whether a file is an object's own, as `Sale.sql` and `dbo.Sale.Table.sql` are. Names are in lower case."""
    return path.rpartition("/")[2].casefold().startswith((f"{name}.", f"{schema}.{name}."))


def running_order(path: str) -> list[str]:
    """Sorts as migration tools do, with `V2` before `V10`."""
    return [part.zfill(18) if part.isdecimal() else part for part in _NUMBER.split(path.casefold())]
