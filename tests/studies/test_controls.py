"""The bundled studies claim no effect that is not there."""

import pytest

import connlang

pytestmark = pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")


@pytest.mark.parametrize(("study", "not_of_priming", "count"), [("chang2006", 2, 7), ("chang2015", 1, 4)])
def test_primes_that_teach_nothing_meet_no_claim_about_priming(study, not_of_priming, count):
    claims = connlang.load(study, prime_rate=0, scale=0.2).train(subjects=2, jobs=1).expectations
    of_priming = claims[claims.claim.str.contains("priming|dative_|transitive_1?0|boost|position_effect")]
    assert (len(of_priming), len(claims) - len(of_priming)) == (count, not_of_priming)
    assert set(of_priming.status) == {"not met"}
