import pytest


def large(*values):
    """Further cases of one parameter, which are left to `make test-large`."""
    return [pytest.param(value, marks=pytest.mark.large) for value in values]
