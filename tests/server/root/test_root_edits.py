"""A short run of `make bench BENCH=root_edits`."""

import pytest
import root_edits


@pytest.mark.once
def test_after_random_edits_a_probe_gives_what_a_fresh_root_gives(root):
    steps = dict.fromkeys(root_edits.STEPS, 1) | {"edit": 2}
    root_edits.check(root.call, root.log.parent, seed=2, counts=steps, with_aclic=False)
