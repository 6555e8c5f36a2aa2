import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from timemachine.compare.tables.number_format import formatter

ACCOUNTING = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'
CASES = [
    ("General", 0.1 + 0.2, "0.3"),
    ("General", -1200, "-1200"),
    ("General", 0, "0"),
    ("@", 12.5, "12.5"),
    ("0", 2.5, "3"),
    ("0.00", 2.675, "2.68"),
    ("0.00", 1.005, "1.01"),
    ("0.00", -0.001, "0.00"),
    ("#,##0", -1234567.8, "-1,234,568"),
    ("#.##", 0.5, ".5"),
    ("00000", 501, "00501"),
    ("0.0%", 0.1235, "12.4%"),
    ('#,##0.0,,"M"', 12_345_678, "12.3M"),
    ("[$€-407]#,##0.00", 1200, "€1,200.00"),
    (r"#,##0.00\ [$kr.-406];[Red]\-#,##0.00\ [$kr.-406]", -5, "-5.00 kr."),
    ('0 "days"', 3, "3 days"),
    (ACCOUNTING, 1200, "$1,200.00"),
    (ACCOUNTING, -3, "$(3.00)"),
    (ACCOUNTING, 0, "$-"),
    (r"[<=9999999]###\-####;\(###\)\ ###\-####", 5551234567, "(555) 123-4567"),
    ("0.00E+00", 0.00012345, "1.23E-04"),
    ("##0.0E+0", 12345, "12.3E+3"),
    ("# ?/?", 1.75, "1 3/4"),
    ("# ?/8", 0.5, "4/8"),
    ('"Yes";"Yes";"No"', 0, "No"),
    ("yyyy-mm-dd", 45351, "2024-02-29"),
    ("yyyy-mm-dd", 1, "1900-01-01"),
    (r"[$-409]dddd\,\ mmmm\ d\,\ yyyy;@", 45351, "Thursday, February 29, 2024"),
    ("DD.MM.YY HH:MM", 45351.75, "29.02.24 18:00"),
    ('yyyy"年"m"月"d"日"', 45351, "2024年2月29日"),
    ("h:mm AM/PM", 0.52, "12:28 PM"),
    ("[h]:mm:ss", 1.5, "36:00:00"),
    ("mm:ss.0", 61.26 / 86400, "01:01.3"),
]


@pytest.mark.parametrize(("code", "value", "text"), CASES)
def test_numbers_read_as_in_the_spreadsheet(code, value, text):
    assert formatter(code)(value) == text


@settings(max_examples=1000)
@given(st.text('0#?.,%E+-/ ;"\\_*[]$@<=ymdhs{}A', max_size=10), st.floats().filter(bool))
def test_no_format_hides_a_number_or_fails(code, value):
    assert formatter(code)(value)
