import importlib.util

import hotbay
import numpy as np
import pytest
import safetensors.numpy


def test_empty_takes_shapes_and_types_as_people_write_them():
    assert repr(hotbay.empty([2, np.int64(3)], np.float32, "host:0")) == "<hotbay.Tensor float32[2, 3] on host:0>"
    assert hotbay.empty((), np.dtype("int8")).shape == ()


@pytest.mark.parametrize(
    "arguments",
    [([-1], "int8"), ([2**70], "int8"), ([2**62], "int64"), ([1.5], "int8"), (1, "float"), (1, "int8", "tpu:9")]
    + [(1, "int8", 0)],
)
def test_a_bad_argument_is_a_value_error(arguments):
    with pytest.raises(ValueError):
        hotbay.empty(*arguments)


def test_the_length_is_the_first_size_and_every_tensor_is_true():
    matrix, nothing, scalar = (hotbay.empty(shape, "int8") for shape in [(3, 2), (0, 2), ()])
    assert (len(matrix), len(nothing)) == (3, 0)
    with pytest.raises(TypeError, match="no dimensions"):
        len(scalar)
    matrix.close()
    assert matrix and nothing and scalar


def test_other_failures_are_hotbay_errors(tmp_path):
    with pytest.raises(hotbay.Error):
        hotbay.empty(2**60, "uint8")
    with pytest.raises(hotbay.Error, match="absent"):
        hotbay.load(tmp_path / "absent.safetensors")


def test_stats_count_what_is_live():
    before = hotbay.stats()
    own = hotbay.empty(4, "uint8")
    assert hotbay.stats() == {**before, "live_buffers": before["live_buffers"] + 1}
    array, view = np.from_dlpack(own), hotbay.from_dlpack(np.zeros(1))
    assert [hotbay.stats()[key] - before[key] for key in ("live_imports", "live_exports")] == [1, 1]
    del array, view


def test_checkpoints_cross_with_the_safetensors_library(tmp_path):
    path = tmp_path / "mödel 1.safetensors"
    arrays = {"wéight": np.arange(6, dtype=np.float32).reshape(2, 3).T, "mask": np.array([True, False])}
    hotbay.save({**arrays, "mask": hotbay.from_dlpack(arrays["mask"])}, path)
    np.testing.assert_equal(safetensors.numpy.load_file(path), arrays)

    safetensors.numpy.save_file({"a": np.arange(3), "b": np.ones(2)}, path)
    loaded = hotbay.load(str(path))
    loaded.pop("b").close()
    assert np.from_dlpack(loaded["a"]).tolist() == [0, 1, 2]


@pytest.mark.parametrize("tensors", [[np.zeros(1)], {1: np.zeros(1)}, {"a": np.zeros(1), "b": object()}])
def test_save_takes_only_tensors_by_name(tensors, tmp_path):
    with pytest.raises(ValueError):
        hotbay.save(tensors, tmp_path / "out.safetensors")
    assert not list(tmp_path.iterdir())


def test_a_path_means_what_it_does_to_open(tmp_path, monkeypatch):
    (tmp_path / "runs" / "7").mkdir(parents=True)
    (tmp_path / "latest").symlink_to("runs/7")
    monkeypatch.chdir(tmp_path)
    hotbay.save({"a": np.arange(3)}, "latest/../best.safetensors")
    assert (tmp_path / "runs" / "best.safetensors").exists()
    assert list(hotbay.load("latest/../best.safetensors")) == ["a"]


def test_metadata_is_saved_as_the_safetensors_library_does(tmp_path):
    path = tmp_path / "model.safetensors"
    with pytest.raises(ValueError, match="step"):
        hotbay.save({"a": np.ones(1)}, path, metadata={"step": 7})
    assert not path.exists()
    hotbay.save({"a": np.ones(1)}, path, metadata={"format": "pt"})
    with safetensors.safe_open(path, "numpy") as file:
        assert file.metadata() == {"format": "pt"}


def test_the_module_can_be_looked_for():
    assert importlib.util.find_spec("hotbay").name == "hotbay"
