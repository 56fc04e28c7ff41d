from geo_perception.omni.check.findings import turned_by, unchecked
from geo_perception.omni.check.history import History

TURNED = turned_by({"left": 1.0})


def after(*checks):
    history = History()
    for findings in checks:
        history.add(findings, None)
    return history


def test_a_fault_counts_once_it_is_found_twice_running():
    assert (after([TURNED]).confirmed, after([TURNED]).wants_second_look) == ((), True)
    assert (after([TURNED], [TURNED]).confirmed, after([TURNED], [TURNED]).wants_second_look) == ((TURNED,), False)
    assert not after([TURNED], [], [TURNED]).confirmed
    assert not after([TURNED], [turned_by({"right": 1.0})]).confirmed


def test_a_good_check_clears_a_fault_and_a_blind_one_does_not():
    assert not after([TURNED], [TURNED], []).confirmed
    assert after([TURNED], [TURNED], [unchecked(["left"])]).confirmed == (TURNED,)
    assert not after([unchecked(["left"])], [unchecked(["left"])]).confirmed
