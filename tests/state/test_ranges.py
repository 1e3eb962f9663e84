from moves import LOGIN, unhooked


def test_a_range_with_a_blank_or_reversed_end_is_wrong_usage(repo):
    unhooked(repo, LOGIN)
    for typed in ("", " ", "..", "..HEAD", "main..", "...HEAD", "HEAD...main", "HEAD..main"):
        result = repo.sdd("verify", typed)
        assert (result.code, result.rules) == (2, {"usage"}), typed
    assert result.steps == ["sdd-hooks verify main..HEAD"]


def test_an_empty_range_says_so_and_has_no_final_review(repo):
    head = unhooked(repo, LOGIN)
    said = repo.sdd("verify feature --json").ok().json["notices"]
    assert said == [f"the range {head}..{head} has no commits"]
    for typed in ("feature", "HEAD..HEAD", "HEAD --allow-open"):
        repo.sdd(f"verify {typed} --require-final").refused("review-missing")
