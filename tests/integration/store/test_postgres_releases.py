from tests.release.test_stored import check_that_it_opens, each_release, each_way


@each_way
@each_release
def test_what_a_release_stored_opens(release, way, on_postgres, tmp_path, monkeypatch):
    check_that_it_opens(release, way, tmp_path, monkeypatch, runtime=on_postgres)
