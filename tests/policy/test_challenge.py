from sayso.policy.challenge import FREE_REDRAWS, LIFETIME, TIME_TO_ANSWER, Challenges, draw


def lapse(challenges, times):
    """Ask, wait for the expiry and ask again; return the last state and all the digits seen."""
    seen = set()
    for _ in range(times):
        challenges = challenges.issue(challenges.expires_at, seen)
        seen.add(challenges.digits)
    return challenges, seen


def test_draws_are_spread_wide_and_avoid_what_may_be_on_tape():
    drawn = [draw(["5820473916"]) for _ in range(20_000)]
    assert len(set(drawn)) > 4800
    assert all(len(set(digits)) == 4 for digits in drawn)
    assert not {"1234", "7890", "4321", "0987", "5820", "0473", "3916"} & set(drawn)


def test_asking_again_gives_the_same_challenge_and_no_more_time():
    first = Challenges().issue(0.0, [])
    assert first.issue(LIFETIME - TIME_TO_ANSWER - 1, []) == first
    assert first.outstanding(LIFETIME - 1) == first.digits
    assert first.outstanding(LIFETIME) is None


def test_a_challenge_about_to_expire_gets_more_time_and_keeps_its_digits():
    first = Challenges().issue(0.0, [])
    assert first.issue(LIFETIME - 5, []) == Challenges(first.digits, 2 * LIFETIME - 5)


def test_a_challenge_can_be_made_to_outlast_a_live_call():
    first = Challenges().issue(0.0, [])
    assert first.issue(10, [], valid_for=240).outstanding(249) == first.digits


def test_a_challenge_that_a_wrong_clock_dated_is_void():
    assert Challenges().issue(1e8, []).outstanding(0.0) is None


def test_waiting_brings_only_a_few_fresh_draws():
    assert len(lapse(Challenges(), 100)[1]) == 1 + FREE_REDRAWS


def test_a_rejection_buys_one_draw_and_an_acceptance_restores_them_all():
    spent, _ = lapse(Challenges(), 100)
    assert len(lapse(spent.after_attempt(spent.digits, accepted=False), 100)[1]) == 1
    assert len(lapse(spent.after_attempt(spent.digits, accepted=True), 100)[1]) == 1 + FREE_REDRAWS


def test_only_an_attempt_at_its_digits_uses_a_challenge_up():
    issued = Challenges().issue(0.0, [])
    assert issued.after_attempt("0000", accepted=False) == issued
    assert issued.after_attempt(issued.digits, accepted=False).outstanding(0.0) is None
