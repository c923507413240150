def test_splits_on_spaces() -> None:
    prompt = "a prompt  of words"
    assert prompt.split() == ["a", "prompt", "of", "words"]
