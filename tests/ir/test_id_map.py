from hypothesis import given, settings
from hypothesis import strategies as st

from passes.ir.id_map import IdMap

KEYS = st.sampled_from([-4097, -1, 0, 1, 63, 64, 65, 4095, 4096, 10**12])
VALUES = st.integers(0, 3)


@settings(max_examples=60)
@given(st.dictionaries(KEYS, VALUES), st.lists(st.tuples(KEYS, st.none() | VALUES)))
def test_every_version_stays_as_a_dict_would_be(start, changes):
    versions = [(IdMap.of(start), start)]
    for key, value in changes:
        latest, expected = versions[-1]
        if value is None:
            versions.append((latest.discard(key), {k: v for k, v in expected.items() if k != key}))
        else:
            versions.append((latest.insert(key, value), expected | {key: value}))
    versions.append((versions[0][0].updated(dict(changes)), versions[-1][1]))
    for version, expected in versions:
        assert len(version) == len(expected)
        assert list(version.values()) == [expected[key] for key in sorted(expected)]
        assert all(version.get(key) == expected.get(key) for key in (*start, *dict(changes), 2))
