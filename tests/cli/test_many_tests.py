import pandas as pd
import pytest

from pedref.cli.options import COMMANDS, build_parser
from pedref.errors import InputError
from pedref.simulate.healthy import healthy_children

COLUMNS = "--value Result --born Born --sampled Sampled --sex Sex --id Patient"


def test_the_example_review_shows_every_decision_and_can_be_repeated(pedref, tmp_path):
    done = pedref(f"curves @review --by Test {COLUMNS} --current @present --jobs 2 --out", tmp_path / "out")
    attention = done.table.set_index("test").attention
    assert done.status == 0 and "clinicians will notice" in done.said
    assert attention[["ALP", "Albumin", "Uric acid", "Sodium"]].tolist() == [
        "split",
        "change",
        "too few children",
        "keep",
    ]
    for row in done.table.query("attention in ['change', 'split']").itertuples():
        assert f"from {row.flagged_before_percent}% to {row.flagged_after_percent}% of" in row.message
    pd.testing.assert_frame_equal(done.table, pd.read_csv(tmp_path / "out/summary.csv"))
    assert pedref("rerun", tmp_path / "out/Uric acid").status == 0
    (tmp_path / "out/ALP/steps.csv").write_text("edited")
    again = pedref("rerun", tmp_path / "out")
    assert again.status == 1 and "are the same" in again.said and "ALP/steps.csv" in again.said


def test_a_failed_test_sets_the_status_and_its_advice_is_spelt_for_the_command(pedref, tmp_path):
    rows = healthy_children(300, age_range=(6, 7))
    rows["mixed"] = [f"{value} {'mg/dL' if at % 2 else 'mmol/L'}" for at, value in enumerate(rows.urea)]
    rows.to_csv(tmp_path / "a.csv", index=False)
    done = pedref("interval --value alp --value mixed --jobs 2 --side alp=upper", tmp_path / "a.csv")
    assert done.status == 1 and "--unit" in done.said
    assert done.table.set_index("test").attention.to_dict() == {"mixed": "failed", "alp": "sound"}
    assert pedref("interval --value alp --value urea --id none", tmp_path / "a.csv").status == 2


@pytest.mark.parametrize("command", COMMANDS)
def test_no_option_keeps_only_the_last_of_a_repeat(command):
    parser = build_parser()
    for action in parser._subparsers._group_actions[0].choices[command]._actions:
        if not action.option_strings or action.nargs == 0:
            continue
        allowed = action.choices or getattr(action, "_allowed", None) or (1, 2)
        words = [command, *["x"] * len(COMMANDS[command][1])]
        for value in list(allowed)[-2:]:
            words += [action.option_strings[0], *[str(value)] * (2 if action.nargs == 2 else 1)]
        try:
            assert len(getattr(build_parser().parse_args(words), action.dest)) == 2, action.dest
        except InputError as error:
            assert "given twice" in str(error) or len(allowed) == 1


def test_options_by_test_make_a_mapping():
    words = "curves x --unit U/L --unit Na=mmol/L --decimals Na=0 --breaks Na=1y 5y --method lms"
    parsed = build_parser().parse_args(words.split())
    assert parsed.unit == {"": "U/L", "Na": "mmol/L"} and parsed.decimals == {"Na": 0}
    assert parsed.breaks == {"Na": ["1y", "5y"]} and parsed.method == "lms"


def test_the_command_and_the_study_take_the_same_options_by_test():
    from pedref.cli.options import _BY_TEST
    from pedref.study.batching import BY_TEST

    assert [name.replace("-", "_") for name in _BY_TEST] == list(BY_TEST)
