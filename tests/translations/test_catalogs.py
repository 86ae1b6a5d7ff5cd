from tests.translations import catalog, source


def test_every_sentence_has_its_translation_with_the_same_placeholders():
    sentences = source.sentences()
    assert len(sentences) > 500
    assert [problem for path in catalog.PATHS for problem in catalog.problems(path, sentences)] == []
