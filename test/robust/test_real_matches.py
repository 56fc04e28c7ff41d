import runpy

import pytest

from geo_perception.robust import find_essential, find_fundamental, find_homography

FINDERS = {"E": find_essential, "F": find_fundamental, "H": find_homography}


@pytest.mark.parametrize(("kind", "unscored", "scored"), [("E", 90, 91), ("F", 60, 62), ("H", 82, 82)])
def test_auc_on_real_matches(real_data, kind, unscored, scored):
    scorer = runpy.run_path(str(real_data / "matches" / "score_matches.py"))
    cases = scorer["load_split"](real_data / "matches" / "dev", kind)
    for given, floor in ((False, unscored), (True, scored)):

        def estimator(p, given=given):
            cameras = (p.K1, p.K2) if kind == "E" else ()
            return FINDERS[kind](p.x1, p.x2, *cameras, scores=p.score if given else None).model

        assert scorer["summarise"](kind, scorer["evaluate"](estimator, cases))["auc@10"] >= floor
