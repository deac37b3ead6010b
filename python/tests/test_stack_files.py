"""TIFF and HDF5 files, against tifffile and h5py."""

import struct

import numpy as np
import pytest

import weft

h5py = pytest.importorskip("h5py", reason="h5py writes and reads the other side")
tifffile = pytest.importorskip("tifffile", reason="tifffile writes and reads the other side")

TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8", "c8", "c16"]
STACK = (5, 37, 53)


def sample(shape=STACK, dtype="u2"):
    values = np.random.default_rng(1).integers(0, 100, (*shape, 2))
    kind = np.dtype(dtype).kind
    if kind in "fc":
        return (values[..., 0] / 8 + (1j * values[..., 1] if kind == "c" else 0)).astype(dtype)
    return (values[..., 0] % 2 if kind == "b" else values[..., 0] * 3 - 50 * (kind == "i")).astype(dtype)


def assert_same(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype.newbyteorder("="))
    np.testing.assert_array_equal(found, expected)


def refusal(path):
    with pytest.raises(weft.Error) as caught:
        weft.read(path)
    assert str(path).split(":")[0] in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(37, 53), (37, 53, 3), (9, 7, 1), STACK, (1, 9, 7), (2, 5, 9, 7), (2, 9, 7, 4)])
def test_both_sides_read_the_other(tmp_path, shape, dtype):
    array = sample(shape, dtype)
    weft.write(tmp_path / "ours.tif", array)
    weft.write(f"{tmp_path}/ours.h5:/a/b", array)
    if dtype != "?" or shape[-1] > 4:  # tifffile has no pixels of several bits.
        assert_same(tifffile.imread(tmp_path / "ours.tif"), array)
        tifffile.imwrite(tmp_path / "theirs.tif", array)
        assert_same(weft.read(tmp_path / "theirs.tif"), array)
    with h5py.File(tmp_path / "ours.h5") as ours, h5py.File(tmp_path / "theirs.h5", "w") as theirs:
        assert_same(ours["a/b"][()], array)
        theirs["entry/data"] = array
    assert_same(weft.read(tmp_path / "theirs.h5"), array)


@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        (STACK, "u2", {"bigtiff": True}),
        (STACK, "f4", {"byteorder": ">"}),
        (STACK, "u2", {"byteorder": ">", "compression": "zlib", "predictor": True, "rowsperstrip": 8}),
        (STACK, "i4", {"compression": "lzma"}),
        (STACK, "u2", {"tile": (16, 32)}),
        (STACK, "f4", {"tile": (16, 16), "compression": "zlib", "bigtiff": True}),
        (STACK, "u1", {"rowsperstrip": 5, "metadata": None}),
        (STACK, "u2", {"truncate": True}),
        (STACK, "u2", {"imagej": True, "truncate": True}),
        ((2, 5, 3, 9, 7), "f4", {"imagej": True}),
        ((5, 2, 9, 7), "u2", {"ome": True, "metadata": {"axes": "ZCYX"}}),
        ((2, 5, 9, 7, 3), "u1", {"ome": True, "photometric": "rgb"}),
        ((3, 37, 53), "u1", {"photometric": "rgb", "planarconfig": "separate", "rowsperstrip": 8}),
        ((2, 3, 37, 53), "u2", {"photometric": "rgb", "planarconfig": "separate", "tile": (16, 16)}),
        ((2, 37, 53, 3), "u1", {"photometric": "rgb", "tile": (32, 16), "compression": "zlib"}),
    ],
)
def test_the_layouts_of_tifffile(tmp_path, command, shape, dtype, options):
    array = sample(shape, dtype)
    tifffile.imwrite(tmp_path / "a.tif", array, **options)
    assert_same(weft.read(tmp_path / "a.tif"), array)
    command("run", "copy", "a.tif", "-o", "b.tif", "--chunk", 1)
    assert_same(tifffile.imread(tmp_path / "b.tif"), array)


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "jpeg"])
def test_the_compressions_of_pillow(tmp_path, compression):
    image = pytest.importorskip("PIL.Image", reason="Pillow writes what tifffile alone cannot")
    image.fromarray(sample((37, 53, 3), "u1")).save(tmp_path / "a.tif", compression=compression)
    assert_same(weft.read(tmp_path / "a.tif"), np.asarray(image.open(tmp_path / "a.tif")))


def test_halves_are_widened_and_thumbnails_left_out(tmp_path):
    array = sample(dtype="f2")
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(array)
        file.write(array[0, ::4, ::4], subfiletype=1)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = array
    for name in ("a.tif", "a.h5"):
        assert_same(weft.read(tmp_path / name), array.astype("f4"))


@pytest.mark.parametrize(
    ("shape", "options", "meaning"),
    [
        ((9, 7), {"colormap": sample((3, 256))}, "the indices into its palette"),
        ((9, 7), {"photometric": "miniswhite"}, "as stored, with 0 for white"),
        ((9, 7, 4), {"photometric": "separated"}, "inks such as CMYK"),
    ],
)
def test_values_that_are_not_grey_or_rgb_are_told_of(tmp_path, shape, options, meaning):
    tifffile.imwrite(tmp_path / "a.tif", sample(shape, "u1"), **options)
    with pytest.warns(UserWarning, match=f"the values are {meaning}"):
        assert_same(weft.read(tmp_path / "a.tif"), sample(shape, "u1"))


def test_ome_planes_go_where_the_xml_puts_them(tmp_path):
    pages = sample((6, 9, 7))

    def write(planes):
        data = "".join(f"<TiffData {plane}/>" for plane in planes)
        pixels = f'<Pixels DimensionOrder="XYCZT" SizeX="7" SizeY="9" SizeC="2" SizeZ="3" SizeT="1">{data}</Pixels>'
        tifffile.imwrite(tmp_path / "a.tif", pages, description=f"<OME><Image>{pixels}</Image></OME>", metadata=None)
        return tmp_path / "a.tif"

    by_channel = [f'IFD="{3 * c + z}" FirstC="{c}" FirstZ="{z}"' for c in range(2) for z in range(3)]
    assert_same(weft.read(write(by_channel)), pages.reshape(2, 3, 9, 7).swapaxes(0, 1))
    assert_same(weft.read(write([""])), pages.reshape(3, 2, 9, 7))
    runs = ['IFD="4" PlaneCount="2"', 'IFD="0" FirstZ="1" PlaneCount="4"']
    assert_same(weft.read(write(runs)), np.roll(pages, 2, 0).reshape(3, 2, 9, 7))
    for planes in (by_channel[1:], by_channel + by_channel[:1], ['FirstZ="3"']):
        assert "does not give each plane a page of its own" in refusal(write(planes))


@pytest.mark.filterwarnings("error::UserWarning")
def test_several_images_in_one_tiff(tmp_path):
    def write(images, **options):
        with tifffile.TiffWriter(tmp_path / "a.tif") as file:
            for image in images:
                file.write(image, photometric="minisblack", **options)
        return tmp_path / "a.tif"

    array = sample()
    assert_same(weft.read(write(array)), array)
    with pytest.warns(UserWarning, match=r"states an image of \[5, 37, 53\] in 5 pages, but has 10"):
        assert_same(weft.read(write([array, array + 1])), np.concatenate([array, array + 1]))
    assert "a stack with one directory, and other images" in refusal(write([array] * 5, truncate=True))


def test_a_hyperstack_is_blurred_along_any_axes(tmp_path, command):
    array = sample((2, 5, 9, 7), "f4")
    tifffile.imwrite(tmp_path / "a.tif", array, imagej=True)
    command("run", "blur", "a.tif", "-o", "b.npy", "--set", "axes=2,3")
    assert_same(np.load(tmp_path / "b.npy"), np.array([[weft.blur(plane) for plane in stack] for stack in array]))
    assert "the image has 4 axes, so set 'axes'" in command.refusal("run", "blur", "a.tif", "-o", "b.npy")
    with pytest.raises(weft.Error, match="blur: an image of 2 axes has no axis 2"):
        weft.blur(array[0, 0], (1, 2, 3))


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (">f8", {}),
        ("u2", {"chunks": (2, 8, 16), "maxshape": (None, 37, 53)}),
        ("f4", {"compression": "gzip", "shuffle": True, "fletcher32": True}),
        ("u2", {"compression": "lzf", "shuffle": True, "fletcher32": True}),
        ("i4", {"compression": "szip"}),
        ("i4", {"scaleoffset": 0, "compression": "lzf"}),
        ("c16", {"chunks": (5, 37, 1), "compression": "gzip"}),
    ],
)
@pytest.mark.parametrize("version", ["earliest", ("v110", "v110")])
def test_the_layouts_of_h5py(tmp_path, command, dtype, options, version):
    array = sample(dtype=dtype)
    with h5py.File(tmp_path / "a.h5", "w", libver=None if version == "earliest" else version) as file:
        file.create_dataset("x", data=array, **options)
    assert_same(weft.read(tmp_path / "a.h5"), array)
    command("run", "copy", "a.h5:/x", "-o", "a.h5:/y", "--chunk", 2)
    with h5py.File(tmp_path / "a.h5") as file:
        assert_same(file["y"][()], array)
        assert_same(file["x"][()].astype(array.dtype.newbyteorder("=")), array)


def test_links_and_virtual_datasets_need_their_sources(tmp_path):
    array = sample()
    weft.write(tmp_path / "part.h5", array)
    layout = h5py.VirtualLayout((2, *STACK), array.dtype)
    layout[0] = layout[1] = h5py.VirtualSource("part.h5", "data", STACK)
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file.create_virtual_dataset("virtual", layout)
        file["link"] = h5py.ExternalLink("part.h5", "/data")
        file["outside"] = h5py.ExternalLink("part.h5", "/")
    assert_same(weft.read(f"{tmp_path}/all.h5:/virtual"), np.stack([array, array]))
    assert_same(weft.read(f"{tmp_path}/all.h5:/link"), array)
    with pytest.raises(weft.Error, match="/outside is a link"):
        weft.write(f"{tmp_path}/all.h5:/outside/data", array)
    (tmp_path / "part.h5").unlink()
    assert "its source" in refusal(f"{tmp_path}/all.h5:/virtual")
    assert "cannot open /link" in refusal(f"{tmp_path}/all.h5:/link")


def test_datasets_that_are_refused(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["text"] = "words"
        file["records"] = np.zeros(3, [("a", "i4"), ("b", "f4")])
        file.create_dataset("huge", (1 << 20, 1 << 20, 1 << 10), "f8", chunks=(1, 64, 64))
        file.create_dataset("raw", (4,), "u1", external=[(str(tmp_path / "raw.bin"), 0, 4)])
        file.create_dataset("blosc", (4,), "u1", compression=32001, allow_unknown_filter=True)
        chunk = file.create_dataset("damaged", data=sample(), compression="gzip").id.get_chunk_info(0)
    with open(tmp_path / "a.h5", "r+b") as file:
        file.seek(chunk.byte_offset + 20)
        file.write(bytes(30))
    causes = {"text": "not plain numbers", "records": "not plain numbers", "huge": "is too large for a file of"}
    causes |= {"raw": "raw files outside it", "blosc": "needs the filter 32001", "damaged": "the dataset is damaged"}
    for name, cause in causes.items():
        assert cause in refusal(f"{tmp_path}/a.h5:/{name}")


@pytest.mark.parametrize(
    "options", [{}, {"compression": "zlib"}, {"tile": (16, 16)}, {"imagej": True, "truncate": True}]
)
def test_a_cut_tiff_is_refused_or_has_lost_nothing(tmp_path, options):
    array = sample((5, 20, 20))
    tifffile.imwrite(tmp_path / "a.tif", array, **options)
    whole = (tmp_path / "a.tif").read_bytes()
    for size in range(1, len(whole), 23):
        (tmp_path / "cut.tif").write_bytes(whole[:size])
        try:
            assert_same(weft.read(tmp_path / "cut.tif"), array)
        except weft.Error as error:
            assert "cut short" in str(error)


def test_tiffs_that_are_refused(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, sample((9, 7)), compression="zlib", metadata=None)
    with tifffile.TiffFile(path) as file:
        tags = [file.pages[0].tags[name].valueoffset for name in ("ImageWidth", "ImageLength", "RowsPerStrip")]
        start = file.pages[0].dataoffsets[0]
    whole = bytearray(path.read_bytes())
    path.write_bytes(whole[: start + 10] + bytes(20) + whole[start + 30 :])
    assert "page 1 is damaged" in refusal(path)
    for offset in tags:
        struct.pack_into("<I", whole, offset, 1 << 20)
    path.write_bytes(whole)
    assert "is too large for a file of" in refusal(path)
    with tifffile.TiffWriter(path) as file:
        file.write(sample((9, 7)))
        file.write(sample((8, 7)))
    assert "page 2 is uint16 [8, 7], but the first is uint16 [9, 7]" in refusal(path)


def test_a_stack_streams_within_less_memory_than_it_takes(tmp_path, command):
    array = sample((96, 256, 256), "f4")
    tifffile.imwrite(tmp_path / "a.tif", array, tile=(64, 64))
    command("run", "blur", "a.tif", "-o", "b.h5", "-o", "b.tif", "--set", "sigma=0.5,1,2", "--memory", "16M")
    command("run", "copy", "b.h5", "-o", "c.npy", "--memory", "16M")
    expected = weft.blur(array, (0.5, 1, 2))
    assert_same(tifffile.imread(tmp_path / "b.tif"), expected)
    assert_same(np.load(tmp_path / "c.npy"), expected)


def test_a_run_keeps_the_other_datasets(tmp_path, command, server):
    array = sample((9, 7), "f4")
    weft.write(f"{tmp_path}/a.h5:/raw", array)
    command("run", "blur", "a.h5:/raw", "-o", "a.h5:/one", "-o", "a.h5:/two")
    command("run", "blur", "a.h5:/raw", "-o", "a.h5:/served", "--server", server)
    np.save(tmp_path / "x.npy", array)
    for output in ("a.h5", "a.h5:"):
        assert "would replace all that a.h5 holds" in command.refusal("run", "blur", "x.npy", "-o", output)
    with h5py.File(tmp_path / "a.h5") as file:
        assert_same(file["raw"][()], array)
        for name in ("one", "two", "served"):
            assert_same(file[name][()], weft.blur(array))
    assert not list(tmp_path.glob(".weft*"))


def test_a_bare_name_replaces_only_what_it_would_write(tmp_path):
    (tmp_path / "a.h5").write_text("not HDF5")
    for length in (3, 4):
        weft.write(tmp_path / "a.h5", sample((length,)))
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file.attrs["sample"] = "yeast"
    with pytest.raises(weft.Error, match="would replace all that"):
        weft.write(tmp_path / "a.h5", sample((5,)))
    assert_same(weft.read(tmp_path / "a.h5"), sample((4,)))


def test_a_file_that_h5py_is_writing_is_left_to_it(tmp_path, command):
    np.save(tmp_path / "x.npy", sample())
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.flush()
        for output in ("a.h5:/new", "a.h5"):
            assert "open for writing elsewhere" in command.refusal("run", "copy", "x.npy", "-o", output)
        with pytest.raises(weft.Error, match="open for writing elsewhere"):
            weft.write(f"{tmp_path}/a.h5:/new", sample())
        file["after"] = sample()
    assert_same(weft.read(tmp_path / "a.h5"), sample())


def test_chunks_that_were_never_written_are_zeros(tmp_path, command):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk((50, 50))
    creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        h5py.h5d.create(file.id, b"x", h5py.h5t.NATIVE_FLOAT, h5py.h5s.create_simple((400, 200)), creation)
        file["x"][:50] = 1
    command("run", "copy", "a.h5", "-o", "b.npy", "--chunk", 50, "--threads", 1)
    assert np.load(tmp_path / "b.npy").sum() == 50 * 200


def test_packed_values_are_told_of(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("x", data=sample()).attrs["scale_factor"] = 0.5
    with pytest.warns(UserWarning, match="without the dataset's scale_factor"):
        assert_same(weft.read(tmp_path / "a.h5"), sample())


def test_a_link_to_another_file_counts_as_a_dataset(tmp_path, command):
    with h5py.File(tmp_path / "master.h5", "w") as file:
        file["entry/frames"] = h5py.ExternalLink("frames.h5", "/data")
        file["mask"] = sample((9, 7))
    for array in (sample(), sample() + 1):
        weft.write(tmp_path / "frames.h5", array)
        assert_same(weft.read(f"{tmp_path}/master.h5:/entry"), array)
    assert "several datasets (/entry/frames, /mask)" in refusal(tmp_path / "master.h5")

    words = ["run", "copy", "master.h5:/entry", "-o", "b.npy", "--checkpoint", "kept"]
    command(*words)
    weft.write(f"{tmp_path}/master.h5:/more", sample())
    command(*words)
    weft.write(tmp_path / "frames.h5", sample())
    assert "is of other inputs" in command.refusal(*words)


@pytest.mark.parametrize("rows", [slice(None), slice(2, 10)])
def test_a_virtual_dataset_needs_all_of_its_source(tmp_path, rows):
    source = h5py.VirtualSource("part.h5", "data", (10, 3))
    source = source if rows == slice(None) else source[rows]
    layout = h5py.VirtualLayout(source.shape, "u2")
    layout[...] = source
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file.create_virtual_dataset("virtual", layout)
    weft.write(tmp_path / "part.h5", sample((10, 3)))
    assert_same(weft.read(tmp_path / "all.h5"), sample((10, 3))[rows])
    weft.write(tmp_path / "part.h5", sample((9, 3)))
    assert "part.h5:data lacks some of the elements" in refusal(tmp_path / "all.h5")


def test_snapshots_join_their_input_but_not_the_output(tmp_path, command):
    weft.write(f"{tmp_path}/a.h5:/start", sample((8, 7), "f4"))
    words = ["run", "nbody", "a.h5:/start", "--set", "steps=4", "--snapshot", "a.h5:/step{}", "--every", 2]
    assert "the output a.h5:/end are in the same file" in command.refusal(*words, "-o", "a.h5:/end")
    command(*words, "-o", "end.npy")
    assert_same(weft.read(f"{tmp_path}/a.h5:/step4"), np.load(tmp_path / "end.npy"))
    assert (tmp_path / "a.h5").stat().st_size < 50_000
