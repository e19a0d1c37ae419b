import json
from collections import Counter
from importlib.resources import files

import numpy as np
import pytest

from blogrec.engine import exhaustive, hybrid, neighbours, quality
from blogrec.engine.document import Document
from blogrec.engine.index import Index
from blogrec.engine.terms import PHRASE, WORD, count_terms, spell_terms
from recsite.ml import bundles

POSTS = [
    Document(title, text, tags=tags, time=day)
    for day, (title, tags, text) in enumerate(
        json.loads(files("blogrec.importing").joinpath("demo_posts.json").read_text())
    )
]
SUBJECT = [0] * 5 + [1] * 5 + [2] * 5 + [3] * 4 + [4]
NONE = np.array([], int)


def lists(documents, limit=5):
    index = documents if isinstance(documents, Index) else Index.build(documents)
    return [
        [post for post in row if post >= 0] for row in hybrid.rank(index, limit).related.tolist()
    ]


def spelled(text, kind):
    return {word for term, word in spell_terms(Document("", text)).items() if term & 3 == kind}


def random_blog(posts, seed, subjects=20):
    rng = np.random.default_rng(seed)
    return [
        Document(
            f"s{post % subjects}w{rng.integers(30)}",
            " ".join(
                [f"s{post % subjects}w{word}" for word in rng.integers(30, size=15)]
                + [f"common{word}" for word in rng.zipf(1.3, 40)]
            ),
            time=post,
        )
        for post in range(posts)
    ]


def test_words_ignore_case_accents_and_stop_words():
    one, other = (count_terms([Document("", text)]) for text in ("The CAFÉ's ｍenu", "cafe, menu"))
    assert set(one.terms) == set(other.terms)


def test_a_version_number_is_one_word_and_a_phrase_spans_stop_words():
    assert spelled("Release of 1.34.", WORD) == {"Release", "1.34"}
    assert spelled("Release of 1.34.", PHRASE) == {"Release of 1.34"}


def test_chinese_is_cut_into_pairs_that_do_not_cross_punctuation():
    assert spelled("统计学，模型", WORD) == {"统计", "计学", "模型"}
    assert spelled("统计学，模型", PHRASE) == {"统计学"}


def test_hindi_vowel_signs_stay_in_their_words():
    assert spelled("किताब पढ़ना", WORD) == {"किताब", "पढ़ना"}


@pytest.mark.parametrize("tagged", [True, False])
def test_posts_are_matched_within_their_subject_and_a_stranger_with_nothing(tagged):
    found = lists(POSTS if tagged else [post._replace(tags=()) for post in POSTS])
    for post, related in enumerate(found[:-1]):
        assert post not in related
        assert {SUBJECT[other] for other in related[:3]} == {SUBJECT[post]}
    strays = [
        other for post, row in enumerate(found) for other in row if SUBJECT[other] != SUBJECT[post]
    ]
    assert len(strays) <= 2
    assert found[-1] == []


@pytest.mark.parametrize(
    "documents", [[], [Document("", "")], [Document("", "")] * 3, [Document("!", "\ud800 …")]]
)
def test_a_blog_without_words_has_empty_lists(documents):
    assert lists(documents) == [[]] * len(documents)
    assert lists(Index.build(documents).overlay(NONE, POSTS[:2]))[-1] == [len(documents)]


def test_two_posts_on_one_subject_find_each_other():
    assert lists(POSTS[:2]) == [[1], [0]]


@pytest.mark.parametrize(
    "copy",
    [
        POSTS[0],
        POSTS[0]._replace(title="A new name for it"),
        POSTS[0]._replace(text=POSTS[0].text + " Reposted."),
    ],
)
def test_a_duplicate_is_not_suggested_and_no_list_has_both_copies(copy):
    found = lists([*POSTS, copy])
    assert 20 not in found[0] and 0 not in found[20]
    assert len({0, 20} & set(found[1])) == 1


def test_readers_stay_in_their_language():
    names = "Kubernetes Docker Helm cluster"
    texts = [
        f"How to run {names} on the laptop that you already have",
        f"What we learned from a year with {names} in production",
        f"Cómo usar {names} en el portátil que ya tienes",
        f"Lo que aprendimos de un año con {names} en producción",
        f"如何在自己的电脑上运行 {names} 这个系统",
        f"我们在生产环境运行 {names} 一年的经验",
        f"自分のパソコンで {names} を動かす方法",
        f"本番環境で {names} を一年使って学んだこと",
        f"Как запустить {names} на ноутбуке, который у вас уже есть",
        f"Что мы узнали за год работы с {names} и как это было",
    ]
    assert lists([Document(names, text) for text in texts]) == [[row ^ 1] for row in range(10)]


def test_code_does_not_decide_the_language_and_a_stated_language_does():
    spanish = Document(
        "Un bucle", "Así se hace en el lenguaje", "for this in that: if not it " * 50
    )
    languages = Index.build([*POSTS, spanish, POSTS[0]._replace(language="et")]).facts.languages()
    assert list(languages[-3:]) == ["en", "es", "et"]


def test_a_post_about_everything_does_not_show_under_everything():
    blog = random_blog(90, seed=1, subjects=30)
    hub = Document("Year in review", " ".join(post.text for post in blog))
    assert Counter(post for row in lists([*blog, hub]) for post in row)[90] <= 30


def test_hubs_are_cut_to_their_best_places():
    candidates = np.zeros((60, 1), int)
    scores = np.linspace(0.1, 0.9, 60, dtype=np.float32)[:, None]
    hybrid._curb_hubs(candidates, scores)
    assert list(np.flatnonzero(scores)) == list(range(40, 60))


@pytest.mark.parametrize("seed", range(3))
def test_search_and_measures_equal_dense_arithmetic(seed):
    index = Index.build(random_blog(70, seed))
    vectors, size = index.vectors, len(index.vocabulary.terms)

    def dense(starts, columns, weights):
        matrix = np.zeros((4, 70, size))
        matrix[columns & 3, np.repeat(np.arange(70), np.diff(starts)), columns >> 2] = weights
        return matrix

    (words, phrases, tags, _), titles = dense(*vectors[:3]), dense(*vectors[3:])[WORD]
    cosines = [each @ each.T for each in (words, phrases, tags)]
    expected = np.stack(
        [*cosines, np.sqrt(words**2 @ words.T**2), titles @ words.T + words @ titles.T], axis=-1
    )
    candidates, measures = index.matches
    assert np.allclose(measures, expected[np.arange(70)[:, None], candidates], atol=1e-5)
    strengths = expected[..., :3] @ neighbours.SEARCH_WEIGHTS[:3] * (1 - np.eye(70))
    best = -np.sort(-strengths, axis=1)[:, : neighbours.CANDIDATES]
    assert np.allclose(np.take_along_axis(strengths, candidates, axis=1), best, atol=1e-5)


def test_an_overlay_gives_nearly_the_lists_of_a_full_build():
    blog = random_blog(400, seed=2)
    saved = bundles.unpack(Index, bundles.pack(Index.build(blog[:-2])))
    laid, whole = lists(saved.overlay(NONE, blog[-2:])), lists(blog)
    assert np.mean([len(set(a) & set(b)) / len(b) for a, b in zip(laid, whole, strict=True)]) > 0.95
    assert [post % 20 for post in laid[-1]] == [19] * 5
    assert any(399 in row for row in laid)


def test_an_overlay_drops_removed_posts_and_matches_new_posts_on_new_words():
    added = [
        Document("Quokka habits", "quokka marsupial island"),
        Document("A quokka", "marsupial"),
    ]
    found = lists(Index.build(POSTS).overlay(np.array([1]), added))
    assert found[1] == [] and not any(1 in row for row in found)
    assert found[-2:] == [[21], [20]]


def test_jaccard_adds_three_similarities():
    first = Document("Red apples", "The apples are sweet and crisp!", tags=["fruit", "red"])
    second = Document("Green apples", "Apples, sour; crisp.", tags=["Fruit"])
    scorer = exhaustive.jaccard(count_terms([first, second, first, Document("Other", "thing")]))
    related, scores = exhaustive.rank_all(scorer, 4, np.array([0]), 3)
    assert related.tolist() == [[2, 1, -1]]
    assert scores[0] == pytest.approx([3, 1 / 3 + 2 / 4 + 1 / 2, 0])


def test_ndcg_by_hand():
    linked = quality.linked_posts([(0, 1), (2, 0), (3, 3)])
    assert linked == {0: {1, 2}, 1: {0}, 2: {0}}
    score = quality.ndcg(np.array([[3, 1, -1], [0, -1, -1], [-1, -1, -1]]), linked.values())
    second = 1 / np.log2(3)
    assert score == pytest.approx((second / (1 + second) + 1 + 0) / 3)
