"""Reading millions of rows, for which a Python object each would cost more than the database."""

from collections.abc import Sequence

import numpy as np

from recsite.core.db.dialect import joined
from recsite.core.db.queries import Params, fetch


def read_columns(columns: Sequence[str], source: str, params: Params = ()) -> list[np.ndarray]:
    """Columns of whole numbers with no NULL, as int64 arrays. The rows come in any order.

    `source` is what follows FROM. It should pick no more than a few million rows.
    """
    selected = ", ".join(joined(column, ",") for column in columns)
    [texts] = fetch(f"SELECT {selected} FROM {source}", params)
    return [np.fromstring(text or "", np.int64, sep=",") for text in texts]
