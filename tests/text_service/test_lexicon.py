import pytest

from text_service.language.tokenizer import Tokenizer
from text_service.language.vocabulary import NEGATIONS, STOP_WORDS, TERMS


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory: pytest.TempPathFactory) -> Tokenizer:
    return Tokenizer(tmp_path_factory.mktemp("dictionary"))


@pytest.mark.parametrize("term", ["转辙机", "红光带", "扼流变压器", "自律机", "无线闭塞中心"])
def test_a_term_stays_whole(tokenizer: Tokenizer, term: str) -> None:
    assert (term, term) in tokenizer.words(f"检查{term}时发现异常")


def test_a_negation_does_not_hide_its_noun(tokenizer: Tokenizer) -> None:
    assert [word for word, _ in tokenizer.words("道岔无表示")] == ["道岔", "无", "表示"]


def test_there_are_hundreds_of_terms_and_none_is_one_character() -> None:
    assert len(TERMS) >= 400
    assert min(map(len, TERMS)) >= 2


def test_no_stop_word_is_a_negation_a_state_or_a_term() -> None:
    assert not STOP_WORDS & (NEGATIONS | TERMS | {"on", "off", "aus", "zu", "有"})
