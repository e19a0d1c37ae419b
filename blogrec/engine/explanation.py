"""The terms that weigh most in a match, spelled as the post spells them."""

import numpy as np

from blogrec.engine.document import Document
from blogrec.engine.terms import PHRASE, TAG, WORD, count_terms, spell_terms
from blogrec.engine.vectors import collect_vocabulary, weigh

MOST = {WORD: 8, PHRASE: 4, TAG: 8}


def shared_terms(documents: list[Document], others: int) -> list[list[list[str]]]:
    """The words, phrases and tags that the first document shares with each of the next `others`.

    The remaining documents only show which terms are common.
    """
    counts = count_terms(documents)
    vocabulary = collect_vocabulary(counts)
    starts, columns, weights = weigh(counts, vocabulary, len(documents))[:3]
    spellings, shared = spell_terms(documents[0]), []
    for other in range(1, others + 1):
        theirs = slice(starts[other], starts[other + 1])
        both, own, their = np.intersect1d(
            columns[: starts[1]], columns[theirs], return_indices=True
        )
        terms = vocabulary.terms[both >> 2][np.argsort(-weights[own] * weights[theirs][their])]
        shared.append(
            [
                [spellings[term] for term in terms[terms & 3 == kind][:most].tolist()]
                for kind, most in MOST.items()
            ]
        )
    return shared
