"""The sizing of each design for each size of chip, named by its LUTs."""

from collections.abc import Mapping
from typing import Any, TypeAlias

Table: TypeAlias = Mapping[str, Mapping[str, Mapping[str, Any]]]

# What `memlace build` puts behind the serial link.
SHIPPED: Table = {
    "mnga": {
        "5k": {"compact": True, "max_width": 480, "max_height": 1023, "store": 1 << 18},
        "9k": {"max_width": 512, "max_height": 1023, "store": 1 << 16},
        "25k": {"stages": 2, "max_width": 512, "max_height": 4095, "store": 1 << 18},
        "85k": {"stages": 2, "max_width": 2048, "max_height": 4095, "store": 1 << 19},
    },
    "mnga --preset colour": {
        "25k": {"stages": 2, "max_width": 512, "max_height": 4095, "store": 1 << 17},
        "85k": {"stages": 2, "max_width": 2048, "max_height": 4095, "store": 1 << 18},
    },
    "canny": {
        "5k": {"compact": True, "max_width": 256, "max_height": 1023, "store": 1 << 18},
        "9k": {"compact": True, "max_width": 512, "max_height": 1023, "store": 1 << 16},
        "25k": {"stages": 4, "max_width": 1024, "max_height": 4095, "store": 1 << 18},
        "85k": {"stages": 6, "max_width": 1024, "max_height": 4095, "store": 1 << 18},
    },
    "hopfield": {
        "5k": {"compact": True, "fold": 9, "max_width": 256, "max_height": 511, "store": 1 << 17},
        "9k": {"compact": True, "max_width": 256, "max_height": 255, "store": 1 << 14},
        "25k": {"stages": 4, "max_width": 512, "max_height": 1023, "store": 1 << 17},
        "85k": {"stages": 4, "max_width": 1024, "max_height": 1023, "store": 1 << 17},
    },
    "cnn": {
        "5k": {"compact": True, "fold": 9, "max_width": 256, "max_height": 255, "store": 3 << 12},
        "9k": {"fold": 3, "max_width": 256, "max_height": 255, "store": 1 << 12},
        "25k": {"max_width": 512, "max_height": 511, "store": 1 << 13},
        "85k": {"max_width": 512, "max_height": 511, "store": 1 << 14},
    },
    "learn": {
        "25k": {"store": 1 << 12},
        "85k": {"store": 1 << 14},
    },
    "optimize": {
        "5k": {"max_population": 64},
        "9k": {"max_population": 64},
        "25k": {"max_population": 128},
        "85k": {"max_population": 256},
    },
    "crossbar": {
        "5k": {"max_lines": 128, "max_columns": 64},
        "9k": {"max_lines": 64, "max_columns": 64},
        "25k": {"max_lines": 256, "max_columns": 64},
        "85k": {"max_lines": 256, "max_columns": 64},
    },
}

# An engine of the user's own starts small on every chip.
OWN_ENGINE = {
    size: {"compact": size == "5k", "max_width": 256, "max_height": 255, "store": 1 << 14}
    for size in ("5k", "9k", "25k", "85k")
}

# What `memlace measure --fastest` places, with no link. An entry may also name parameters, which
# take the place of their defaults.
FASTEST: Table = {
    "mnga": {"85k": {"lanes": 8, "stages": 16, "max_width": 1920, "max_height": 4095}},
    "canny": {"85k": {"lanes": 8, "max_width": 640, "max_height": 480}},
    "hopfield": {
        "85k": {"lanes": 4, "stages": 24, "max_width": 640, "max_height": 480, "limit": 24},
    },
    "cnn": {
        "85k": {"lanes": 2, "stages": 12, "max_width": 1920, "max_height": 4095}
        | {"coefficient_bits": 12, "limit": 12},
    },
    "cnn --fixed": {
        "85k": {"lanes": 16, "stages": 10, "max_width": 1920, "max_height": 4095}
        | {"state_bits": 8, "coefficient_bits": 11, "limit": 10},
    },
    "optimize": {"85k": {"max_population": 32, "genes": 6, "colonies": 9}},
    "learn": {
        "85k": {"chained": True, "lanes": 2, "stages": 8}
        | {"max_width": 32, "max_height": 32, "store": 1 << 10},
    },
}


def shipped(variant: str) -> Mapping[str, Mapping[str, Any]]:
    """A design's sizes by chip. A variant, such as "cnn --fixed", may share its design's."""
    return SHIPPED.get(variant) or SHIPPED.get(variant.split()[0], OWN_ENGINE)
