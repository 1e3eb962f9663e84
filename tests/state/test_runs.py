import pytest

from sdd_hooks.state.runs import is_named_in, output_places


@pytest.mark.parametrize(
    ("code", "path", "is_named"),
    [
        ("open('data/limits.csv')", "data/limits.csv", True),
        ("require('./config/app')", "config/app.json", True),
        ('run(["bin/seed"])', "bin/seed", True),
        ("load('.env')", ".env", True),
        ("open('old-limits.csv')", "limits.csv", False),
        ("os.environ; process.env.HOME", ".env", False),
        ("# TODO: later", "TODO", False),
        ("app = App()", "app.json", False),
    ],
)
def test_code_names_a_file_by_its_whole_name(code, path, is_named):
    assert is_named_in(code, path) == is_named


@pytest.mark.parametrize(
    ("made", "others", "places"),
    [
        ("out/{}/index.html", ["src/a.py"], {"out/"}),
        ("src/shots/{}.png", ["src/a.py"], {"src/shots/"}),
        ("src/{}.png", ["src/a.py"], {"src/*.png"}),
        ("src/made_{}.py", ["src/a.py"], set()),  # a helper written there must still be seen
    ],
)
def test_a_place_is_output_if_runs_alone_have_filled_it(made, others, places):
    assert output_places([made.format(n) for n in range(50)], (), lambda: others) == places
    assert output_places([made.format(n) for n in range(5)], (), lambda: others) == set()
