"""Each format of spectra, as instruments and people write it."""

import base64
import dataclasses
import gzip
import subprocess
import zlib

import numpy as np
import pytest

import weft
from weft.ms import Spectrum

MGF = """# A comment
CHARGE=2+
BEGIN IONS
TITLE=Caféine, first
PEPMASS=195.0877 1e5
RTINSECONDS=61.5
138.066 100
110.071\t20.5 1+
END IONS

BEGIN IONS
PEPMASS=301.1
CHARGE=1-
END IONS
"""

MSP = """Name: Caféine, first
PrecursorMZ: 195.0877
Formula: C8H10N4O2
Num Peaks: 2
138.066 100; 110.071 20.5;

NAME: Second
Num peaks: 1
50 7 "a note"
"""

SAVINGS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("cp1252"),
    "trailing blanks": lambda text: text.replace("\n", " \n").rstrip().encode(),
}


def read(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(weft.ms.read(path))


def scan_of(spectrum):
    return (
        spectrum.ms_level,
        spectrum.retention_time,
        spectrum.polarity,
        spectrum.precursor_mz,
        spectrum.precursor_charge,
    )


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", ["a.mgf", "a.MSP"])
def test_peak_lists(tmp_path, name, saving):
    first, second = read(tmp_path / name, SAVINGS[saving](MGF if name == "a.mgf" else MSP))
    assert (first.id, first.precursor_mz, first.is_centroid) == ("Caféine, first", 195.0877, True)
    assert sorted(zip(first.mz, first.intensity)) == [(110.071, 20.5), (138.066, 100)]
    if name == "a.mgf":
        assert (scan_of(first), scan_of(second)) == ((2, 61.5, 1, 195.0877, 2), (2, None, -1, 301.1, 1))
    else:
        assert (first.fields, second.precursor_mz, list(second.mz)) == ({"Formula": "C8H10N4O2"}, None, [50])


def mzxml(count=2):
    def peaks(values, bits, packed):
        data = np.array(values, f">f{bits // 8}").tobytes()
        text = base64.b64encode(zlib.compress(data) if packed else data).decode()
        compression = "zlib" if packed else "none"
        return f'<peaks precision="{bits}" byteOrder="network" compressionType="{compression}">{text}</peaks>'

    survey = peaks([100, 1, 101, 2], 32, False)
    return f"""<?xml version="1.0"?>
<mzXML><msRun>
<scan num="7" msLevel="1" peaksCount="{count}" polarity="-" retentionTime="PT1M30.5S">{survey}
<scan num="8" msLevel="2" peaksCount="1" centroided="1"><precursorMz precursorCharge="3">101.25</precursorMz>
{peaks([50.1, 9], 64, True)}</scan></scan>
</msRun></mzXML>"""


def test_mzxml(tmp_path):
    first, second = read(tmp_path / "a.mzXML.gz", gzip.compress(mzxml().encode()))
    assert (first.id, list(first.mz), list(first.intensity), first.is_centroid) == ("scan=7", [100, 101], [1, 2], False)
    assert (scan_of(first), scan_of(second)) == ((1, 90.5, -1, None, None), (2, None, None, 101.25, 3))
    assert (list(second.mz), second.is_centroid) == ([50.1], True)


def write_imzml(path, pixels):
    def terms(values):
        return "".join(f'<cvParam accession="{name}" value="{value}"/>' for name, value in values.items())

    def array(kind, offset):
        stated = {kind: "", "MS:1000523": "", "MS:1000576": "", "IMS:1000101": "true"}
        stated |= {"IMS:1000102": offset, "IMS:1000103": 2, "IMS:1000104": 16}
        return f'<binaryDataArray encodedLength="0">{terms(stated)}<binary/></binaryDataArray>'

    spectra = "\n".join(
        f'<spectrum index="{k}" id="pixel {k}" defaultArrayLength="0"><scanList><scan>'
        f"{terms({'IMS:1000050': x, 'IMS:1000051': y})}</scan></scanList><binaryDataArrayList>"
        f"{array('MS:1000514', 16)}{array('MS:1000515', 32 + 16 * k)}</binaryDataArrayList></spectrum>"
        for k, (x, y) in enumerate(pixels)
    )
    header = f"<fileDescription><fileContent>{terms({'IMS:1000080': '00' * 16})}</fileContent></fileDescription>"
    path.write_text(f"<mzML>{header}<run><spectrumList>\n{spectra}</spectrumList></run></mzML>")
    path.with_suffix(".ibd").write_bytes(bytes(16) + np.array([100, 200, *range(2 * len(pixels))], "<f8").tobytes())


def test_an_ion_image(tmp_path):
    write_imzml(tmp_path / "a.imzML", [(1, 1), (3, 1), (2, 2)])
    np.testing.assert_array_equal(weft.ms.load(tmp_path / "a.imzML").ion_image(200), [[1, 0, 3], [0, 5, 0]])


@pytest.mark.parametrize(
    ("change", "message"),
    [(lambda data: data[:-1], "pixel 1"), (lambda data: b"\1" + data[1:], "UUID")],
)
def test_a_wrong_binary_file_is_refused(tmp_path, change, message):
    write_imzml(tmp_path / "a.imzML", [(1, 1), (2, 1)])
    (tmp_path / "a.ibd").write_bytes(change((tmp_path / "a.ibd").read_bytes()))
    with pytest.raises(weft.InputError, match=message):
        weft.ms.load(tmp_path / "a.imzML")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.mgf", MGF.replace("20.5", "twenty"), "line 8.*twenty.*Caféine"),
        ("a.mgf", MGF[:-9], "ends before END IONS"),
        ("a.mgf", MSP, "line 1.*outside BEGIN IONS"),
        ("a.msp", MSP.replace("Peaks: 2", "Peaks: 3"), "Num Peaks is 3, but it has 2"),
        ("a.msp", MSP.replace("Peaks: 2", "Peaks: 1e15"), "line 4.*the limit of"),
        ("a.mzXML", mzxml(3), "line 3.*scan=7"),
        ("a.mzXML", mzxml(10**12), "line 3.*the limit of"),
        ("a.mzXML", mzxml()[:-30], "line 5"),
    ],
    ids=range(8),
)
def test_a_malformed_file_is_refused_with_its_place(tmp_path, name, text, message):
    with pytest.raises(weft.InputError, match=message):
        read(tmp_path / name, text)


def expect_valid(path):
    """The schema is from Debian's openms-common."""
    schema = "/usr/share/openms/SCHEMAS/mzML_idx_1_10.xsd"
    subprocess.run(["xmllint", "--noout", "--nonet", "--huge", "--schema", schema, path], check=True)


@pytest.mark.parametrize("name", ["a.mzML", "a.mzML.gz", "a.mgf"])
def test_what_is_saved_reads_back(tmp_path, name):
    first = Spectrum(np.array([0.1, 0.2]), np.float32([1.1, 2]), True, "scan=1", ms_level=1, retention_time=0.1)
    second = Spectrum(np.empty(0), np.empty(0), True, ms_level=2, polarity=-1, precursor_mz=1 / 3, precursor_charge=2)
    spectra = [first, second, dataclasses.replace(first, id='<a b="c">\nEND IONS'), first]
    weft.ms.save(tmp_path / name, iter(spectra))
    back = weft.ms.load(tmp_path / name)
    assert [scan_of(each) for each in back] == [scan_of(each) for each in spectra]
    for old, new in zip(spectra, back):
        np.testing.assert_array_equal([new.mz, new.intensity], [old.mz, old.intensity])
    if name != "a.mgf":
        expect_valid(tmp_path / name)


def test_a_failed_save_leaves_nothing(tmp_path):
    with pytest.raises(weft.InputError, match="2 intensities, but 1 values of m/z"):
        weft.ms.save(tmp_path / "a.mgf", [Spectrum(np.ones(1), np.ones(1)), Spectrum(np.ones(1), np.ones(2))])
    with pytest.raises(weft.InputError, match=r"mzML.*\.mgf"):
        weft.ms.save(tmp_path / "a.msp", [])
    with pytest.raises(weft.InputError, match="spectrum 0 has 2 intensities and 0 values of m/z"):
        weft.ms.save(tmp_path / "a.mzML", [Spectrum(np.empty(0), np.ones(2), is_mass_scan=False)])
    assert not list(tmp_path.iterdir())


def test_many_files_in_one_command(mzml, command, tmp_path):
    (spectrum,) = weft.ms.read(mzml)
    for scale in (1, 2):
        weft.ms.save(
            tmp_path / f"in {scale}.mzML", [dataclasses.replace(spectrum, intensity=spectrum.intensity * scale)]
        )
    command("run", "centroid", "in 1.mzML", "in 2.mzML", "-o", "out/{}.mgf")
    (first,), (second,) = (weft.ms.read(tmp_path / f"out/in {scale}.mgf") for scale in (1, 2))
    np.testing.assert_allclose(second.intensity, 2 * first.intensity, rtol=1e-5)
    assert len(first.mz) == len(spectrum.peaks().mz)
    command("run", "centroid", "in 1.mzML", "-o", "out/{}.mzML")
    expect_valid(tmp_path / "out/in 1.mzML")
