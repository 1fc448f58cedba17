"""Links and scripts rely on these routes and keys. One may be added, but none changed or taken away."""

import pytest

from workbench.resolver import FINDERS, Resolver
from workbench.server.page import create_app
from workbench.state.address import Address
from workbench.state.keys import KEYS, SOURCE_KINDS

ROUTES = {
    "/move": "POST",
    "/window": "POST",
    "/shapes": "GET",
    "/jobs/<name>": "GET DELETE",
    "/upload": "GET POST",
    "/stored": "GET",
    "/export/<ending>": "POST",
    "/graph-text": "GET POST",
    "/plugins": "GET",
    "/live": "POST",
}
ADDRESS_KEYS = """
    example open upload compare inside pipelines lesson with left right story dump until case p series
    at diff bookkeeping lens unfolded port colour element slice span sizes
    explore explore-shape explore-origin explore-format explore-dtype explore-groups explore-c0
    explore-reshape tab checks node scope edit add stop veil guess
    aside edition inputs slots rtol atol trial
    boxes names panes around outline
"""


def test_the_server_has_the_promised_routes():
    server = create_app(Resolver()).server
    served = {
        (rule.rule, method)
        for rule in server.url_map.iter_rules()
        if server.view_functions[rule.endpoint].__module__.startswith("workbench.")
        for method in rule.methods - {"HEAD", "OPTIONS"}
    }
    assert served == {(path, method) for path, methods in ROUTES.items() for method in methods.split()}


def test_an_address_has_the_promised_keys():
    assert sorted(KEYS) == sorted(ADDRESS_KEYS.split())


def test_each_kind_of_source_can_be_found():
    assert set(FINDERS) == set(SOURCE_KINDS)


@pytest.mark.parametrize("key", ["self", "query", "changes", "utm_source"])
def test_a_key_that_is_not_declared_has_no_effect(key):
    resolver = Resolver()
    plain, state = resolver.resolve(Address()), resolver.resolve(Address({key: "1"}))
    assert state.address.changed(**{key: None}) == plain.address
    assert state.pair.title == plain.pair.title
