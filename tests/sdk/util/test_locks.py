import pytest

from fracta_strategies.util.locks import exclusive_lock


@pytest.mark.parametrize("name", ["new.lock", "."])
def test_a_file_or_folder_has_one_holder_at_a_time(tmp_path, name):
    path = tmp_path / name
    with exclusive_lock(path, 0, TimeoutError()), pytest.raises(TimeoutError):  # noqa: SIM117
        with exclusive_lock(path, 0.05, TimeoutError()):
            pass
    with exclusive_lock(path, 0, TimeoutError()):
        assert path.exists()


def test_a_folder_that_has_been_deleted_is_not_replaced_by_a_file(tmp_path):
    with pytest.raises(FileNotFoundError), exclusive_lock(tmp_path / "gone", 0, TimeoutError(), create=False):
        pass
    assert list(tmp_path.iterdir()) == []
