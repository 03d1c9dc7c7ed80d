import re

import numpy as np
import pytest

from pydistatis import RRandom, sampling


@pytest.fixture(scope="session")
def replay():
    """Run the text of an R call on an RRandom, whose methods have R's names and arguments."""

    def run(generator, call):
        def inverse(family):
            return lambda n, *rest: sampling.inverse_transform(family(*rest), n, generator)

        names = {name: getattr(generator, name) for name in dir(RRandom) if name[0] != "_"}
        names |= {"TRUE": True, "FALSE": False, "Inf": np.inf, "length": len, "rep": np.tile}
        names |= {"c": lambda *values: values, "upto": lambda n: np.arange(1, n + 1)}
        names["inverse_logistic"] = inverse(sampling.Logistic)
        names["inverse_cauchy"] = inverse(sampling.Cauchy)
        return eval(re.sub(r"1:(\d+)", r"upto(\1)", call.replace("^", "**")), names)

    return run


@pytest.fixture(scope="session")
def assert_as_in_r():
    def check(call, ours, theirs):
        if call.startswith(("runif", "sample")):
            np.testing.assert_array_equal(ours, theirs, err_msg=call)
        elif call.startswith("inverse_cauchy"):
            # The textbook formula rounds its angle, which costs it eps * x^2 in the tails.
            assert (np.abs(ours - theirs) <= 1e-15 * (4 + np.square(theirs))).all(), call
        elif call.startswith("inverse_logistic"):
            np.testing.assert_allclose(ours, theirs, rtol=1e-15, atol=1e-15, err_msg=call)
        else:
            np.testing.assert_array_max_ulp(ours, np.asarray(theirs, float), 8)

    return check
