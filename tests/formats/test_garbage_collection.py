import gc

from morphlattice.formats.garbage_collection import pause_garbage_collector


def test_overlapping_pauses_restore_collector_in_any_exit_order():
    first, second = pause_garbage_collector(), pause_garbage_collector()
    first.__enter__()
    second.__enter__()
    assert not gc.isenabled()
    first.__exit__(None, None, None)
    second.__exit__(None, None, None)
    assert gc.isenabled()
