import pytest

import memlace
from memlace.cli import main
from memlace.designs import DESIGNS
from memlace.fitting import fit
from memlace_boards.sizes import FASTEST, SHIPPED


@pytest.mark.parametrize("name", [name for name in FASTEST if name in DESIGNS])
def test_each_fastest_size_differs_from_the_one_that_ships(name):
    shipped, fastest = (fit(DESIGNS[name].parameters(), "ulx3s-85f", f) for f in (False, True))
    assert shipped.design.identity != fastest.design.identity
    assert shipped.replaced == {} and shipped.parameters == DESIGNS[name].parameters()


def test_a_chip_with_no_fastest_size_takes_the_one_that_ships():
    sizing = fit(memlace.Mnga(), "ulx3s-25f", fastest=True).design.sizing
    assert SHIPPED["mnga"]["25k"].items() <= sizing.build_values().items()


def test_the_fastest_size_replaces_only_defaults_and_says_which():
    fitted = fit(memlace.Cnn(limit=5), "ulx3s-85f", fastest=True)
    assert fitted.replaced == {"coefficient_bits": 12}
    assert (fitted.parameters.limit, fitted.parameters.coefficient_bits) == (5, 12)


def test_a_default_that_is_typed_out_is_kept(monkeypatch):
    fitted = []

    def stop_before_the_work(self, image):
        fitted.append(self.parameters)
        raise memlace.InputError("stopped")

    monkeypatch.setattr("memlace.fitting.Fitted.work", stop_before_the_work)
    main("measure cnn --board ulx3s-85f --fastest --coefficient-bits 16".split())
    assert [(each.coefficient_bits, each.limit) for each in fitted] == [(16, 12)]
