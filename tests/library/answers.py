import numpy as np

from wingspan.answers import FIELDS


def assert_same_answers(found, expected, apart_from=()):
    """To the last bit."""
    assert list(found.classes) == list(expected.classes)
    for name in FIELDS.keys() - set(apart_from):
        ours, theirs = getattr(found, name), getattr(expected, name)
        assert (ours is None) == (theirs is None), name
        if ours is not None:
            assert ours.dtype.kind == theirs.dtype.kind, name
            np.testing.assert_array_equal(ours, theirs, err_msg=name)
