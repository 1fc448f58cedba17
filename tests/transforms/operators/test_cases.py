from tests.support.cases import OPERATOR_CASES, assert_case_holds, each_case


@each_case(OPERATOR_CASES)
def test_case_holds(case):
    run = assert_case_holds(case)
    errors = [each for each in run.findings if each.severity == "error"]
    assert bool(errors) == ("misbehaves" in case)
