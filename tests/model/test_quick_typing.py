"""Our named tuple must do as the standard one does, which the type checker takes it for."""

import copy
import typing

import pytest

from sdd_hooks.model import quick_typing
from sdd_hooks.model.step import Blank


@pytest.fixture(params=[typing.NamedTuple, quick_typing.NamedTuple])
def point(request):
    class Point(request.param):
        x: int
        y: int
        name: str = "origin"
        tags: tuple[str, ...] = ()

    return Point


def test_values_are_given_by_place_by_name_or_by_default(point):
    assert point(1, 2) == point(y=2, x=1) == point(1, 2, "origin", ()) == (1, 2, "origin", ())
    assert point(1, 2, tags=("a",)).tags == ("a",)
    assert point._field_defaults == {"name": "origin", "tags": ()}


@pytest.mark.parametrize(
    ("values", "named"),
    [((1,), {}), ((), {"y": 1}), ((1, 2, "a", (), 5), {}), ((1, 2), {"x": 3}), ((1, 2), {"z": 3})],
)
def test_a_value_too_few_or_too_many_is_an_error(point, values, named):
    with pytest.raises(TypeError):
        point(*values, **named)


def test_it_is_frozen_and_replaced(point):
    first = point(1, 2)
    with pytest.raises(AttributeError):
        first.x = 3
    assert first._replace(y=5)._asdict() == {"x": 1, "y": 5, "name": "origin", "tags": ()}
    assert first.y == 2


def test_its_text_which_names_stored_plans(point):
    assert repr(point(1, 2)) == "Point(x=1, y=2, name='origin', tags=())"


def test_it_is_matched_by_place(point):
    match point(1, 2):
        case point(x, y):
            assert (x, y) == (1, 2)
        case _:
            pytest.fail("no match")


def test_it_is_rebuilt_as_pickle_rebuilds_it():
    assert repr(copy.deepcopy(Blank("why", "fix: "))) == "Blank(hint='why', lead='fix: ')"
