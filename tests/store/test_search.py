import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talos.core.errors import TalosError
from talos.store import memory, search
from talos.store.database import _open, transaction
from talos.store.terms import cut

ROOT = Path("/shop")
TEXTS = {
    "camel": "The parseHttpRequest function reads headers.",
    "snake": "Call load_user_config before anything else.",
    "acronym": "XMLHttpRequestPool keeps sockets warm.",
    "path": "See src/shop/importer.py for the loop.",
    "brand": "We host on GitHub and write JavaScript.",
    "french": "Le café de l'hôtel est fermé.",
    "german": "Die Straße ist groß.",
    "polish": "Łódź i Wrocław",
    "greek": "Η Αθήνα είναι όμορφη",
    "russian": "Зелёная Ёлка",
    "decomposed": unicodedata.normalize("NFD", "Việt Nam 데이터베이스를 백업"),
    "chinese": "数据库连接池的大小是二十。",
    "japanese": "東京タワーでPythonを書く",
    "thai": "ภาษาไทยไม่มีช่องว่าง",
    "hindi": "यह हिन्दी पाठ है",
    "ligature": "An eﬃcient ﬁlter",
    "plus": "The engine is in C++ now.",
    "sharp": "The client is in C# now.",
    "arrow": "Write a => b, never otherwise.",
    "stem": "It retries failed deployments after compaction.",
    "operators": "NOT this AND that NEAR(them)",
    "emoji": "shipped🟢today",
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return stocked(tmp_path_factory.mktemp("search"), TEXTS.values())


def stocked(folder, texts):
    connection = _open(folder / "talos.db")
    with transaction(connection):
        for number, text in enumerate(texts):
            memory.put(connection, b"", text, f"zz{number}")
    return connection


def found(connection, query):
    return [each.text for each in memory.find(connection, ROOT, query, 10)]


@pytest.mark.parametrize(
    ("wanted", "queries"),
    {
        "camel": ["parseHttpRequest", "parse_http_request", "parsehttprequest", "PARSE-HTTP", "parseHttpReq"],
        "snake": ["load_user_config", "loadUserConfig", "user config", "load_user_config()"],
        "acronym": ["XMLHttpRequestPool", "xml", "request pool"],
        "path": ["src/shop/importer.py", "importer.py", "shop\\importer", "/work/src/shop/importer.py:41"],
        "brand": ["github", "GITHUB", "GitHub", "Javascript", "github javascript"],
        "french": ["cafe", "CAFÉ", "hotel ferme", "l’hôtel", unicodedata.normalize("NFD", "café")],
        "german": ["strasse", "Straße", "GROSS"],
        "polish": ["lodz", "Wrocław", "wroclaw"],
        "greek": ["αθηνα", "ΑΘΉΝΑ"],
        "russian": ["елка", "зелёная"],
        "decomposed": ["viet", "Việt", "데이터베이스"],
        "chinese": ["连接池", "池", "连接池有多大？"],
        "japanese": ["タワー", "ﾀﾜｰ", "python 東京"],
        "thai": ["ช่องว่าง"],
        "hindi": ["हिन्दी"],
        "ligature": ["efficient filter"],
        "plus": ["C++", "c++"],
        "sharp": ["C#"],
        "arrow": ["=>"],
        "stem": [
            "retry",
            "deployment",
            "depl",
            "deploy",
            "compacti",
            "how often are deployments retried?",
            '"failed deployments"',
        ],
        "operators": ["NOT", "AND", "NEAR(", "this AND"],
        "emoji": ["shipped", "🟢"],
    }.items(),
)
def test_a_text_comes_first_however_its_words_are_typed(shelf, wanted, queries):
    assert {query: found(shelf, query)[:1] for query in queries} == {query: [TEXTS[wanted]] for query in queries}


@pytest.mark.parametrize("query", ["", "  ", "zebra", "'; DROP TABLE memories; --", "%", '"deployments failed"', "***"])
def test_what_no_text_holds_finds_nothing(shelf, query):
    assert found(shelf, query) == []


@given(st.text(st.sampled_from("\"'*:^-+(){}\\\0\n\x1f\ud800\u0301 _aB1池é") | st.characters(), max_size=30))
def test_any_query_gives_results_with_marks_inside_their_snippets(shelf, query):
    for each in memory.find(shelf, ROOT, f"headers {query}", 5) + memory.find(shelf, ROOT, query, 5):
        assert all(0 <= start < end <= len(each.snippet.text) for start, end in each.snippet.marks)


def test_a_query_past_the_limit_is_refused(shelf):
    with pytest.raises(TalosError, match="limit is 1,000"):
        found(shelf, "word " * 300)


def test_the_phrase_ranks_above_all_the_words_which_rank_above_some(tmp_path):
    texts = ["only a policy", "the policy on when to retry", "a long note that ends with the retry policy", "other"]
    assert found(stocked(tmp_path, texts), "retry policy") == texts[2::-1]


def test_a_rare_word_is_found_beside_words_too_common_to_rank(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "CANDIDATES", 20)
    connection = stocked(tmp_path, ["pelican", *(f"what the {number}" for number in range(60))])
    assert found(connection, "what is the pelican")[0] == "pelican"


@pytest.mark.parametrize(
    ("needle", "query", "marked"),
    [
        ("call parseHttpRequest here", "http request", ["Http", "Request"]),
        ("un CAFÉ noir", "cafe", ["CAFÉ"]),
        ("数据库连接池", "连接池", ["连接池"]),
        ("a\x1b[31m red\npelican", "red pelican", ["red pelican"]),
    ],
)
def test_a_snippet_is_one_clean_line_around_the_match(tmp_path, needle, query, marked):
    [hit] = memory.find(stocked(tmp_path, [f"{'before ' * 100}{needle}{' after' * 100}"]), ROOT, query, 5)
    text = hit.snippet.text
    assert [text[start:end] for start, end in hit.snippet.marks] == marked
    assert text.startswith("…before") and text.endswith("…") and text.isprintable() and len(text) <= 202


@given(st.text("ab \n", max_size=200), st.integers(4, 40))
def test_cutting_loses_nothing(text, size):
    pieces = list(cut(text, size))
    assert "".join(piece for _, piece in pieces) == text
    assert all(0 < len(piece) <= size and text.startswith(piece, start) for start, piece in pieces)
