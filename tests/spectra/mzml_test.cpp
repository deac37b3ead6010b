#include "spectra/mzml/mzml.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "formats/fixtures.hpp"
#include "spectra/files.hpp"

namespace weft::spectra {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace formats;
using namespace std::string_literals;

std::string base64(std::string_view bytes) {
  std::string text(2 * bytes.size() + 4, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size())));
  return text;
}

std::string term(int number, std::string_view value = "") {
  return fmt::format(R"(<cvParam accession="MS:{}" value="{}"/>)", number, value);
}

enum Accession {
  centroid = 1000127,
  ion_current = 1000285,
  base_mz = 1000504,
  base_intensity = 1000505,
  mz = 1000514,
  intensity = 1000515,
  charge = 1000516,
  int32 = 1000519,
  float32 = 1000521,
  float64 = 1000523,
  zlib = 1000574,
  start_time = 1000016,
  total_ion_chromatogram = 1000235,
  times = 1000595,
  wavelengths = 1000617,
  base_peak_chromatogram = 1000628,
  light = 1000804,
  mobilities = 1003006,
  numpress = 1002312,
  numpress_integers = 1002313,
  numpress_logs = 1002314,
  numpress_logs_then_zlib = 1002748,
};

std::string array(std::string_view params, std::string_view bytes) {
  const std::string text = base64(bytes);
  return fmt::format("\n<binaryDataArray encodedLength=\"{}\">{}<binary>{}</binary></binaryDataArray>", text.size(),
                     params, text);
}

std::string mz_array() { return array(term(mz) + term(float64), bytes_of<double>({100, 200.5, 300})); }
std::string intensity_array() { return array(term(intensity) + term(float32), bytes_of<float>({1, 5, 2})); }

std::string spectrum(std::string_view arrays = mz_array() + intensity_array(), std::string_view params = "",
                     std::size_t length = 3) {
  return fmt::format(
      "\n<spectrum id='s&amp;1' defaultArrayLength='{}'>{}<binaryDataArrayList>{}</binaryDataArrayList></spectrum>",
      length, params, arrays);
}

// Its scale is 2. The values are 100, 200.5 and 300: the last is the line through the others, less 2 halves.
std::string linear_numpress() { return "\x40\0\0\0\0\0\0\0"s + bytes_of<int>({200, 401}) + "\xfe"; }

std::string group(std::string_view id) { return fmt::format("<referenceableParamGroupRef ref='{}'/>", id); }

// The first spectrum starts on line 6.
std::string document(std::string_view spectra = spectrum()) {
  return fmt::format(R"(<mzML version="1.1.0"><referenceableParamGroupList>{}</referenceableParamGroupList>
<softwareList count="1"><software id="weft"/></softwareList>
<dataProcessingList count="0"/>
<run id="r">
<spectrumList>{}</spectrumList>
<chromatogramList><chromatogram id="TIC">{}</chromatogram></chromatogramList></run></mzML>
)",
                     fmt::format("<referenceableParamGroup id='counts'>{}{}</referenceableParamGroup>"
                                 "<referenceableParamGroup id='sticks'>{}</referenceableParamGroup>",
                                 term(intensity), term(int32), term(centroid)),
                     spectra, intensity_array());
}

std::string indexed(std::string_view mzml) {
  return fmt::format("<indexedmzML>{}<indexList><offset idRef='stale'>1</offset></indexList></indexedmzML>", mzml);
}

std::string many_spectra(std::size_t count) {
  return indexed(document(fmt::to_string(fmt::join(std::vector(count, spectrum()), ""))));
}

std::optional<Revision> doubled(const Spectrum& spectrum) {
  Buffer result = spectrum.intensity.clone();
  if (result.dtype() == DType::float32) {
    for (float& value : result.mutable_values<float>()) value *= 2;
  } else {
    for (double& value : result.mutable_values<double>()) value *= 2;
  }
  return Revision{result};
}

class Mzml : public FormatTest {
 protected:
  Buffer read(std::string_view name, std::string_view content) const {
    return weft::spectra::read_array(scratch.write(name, content)).array;
  }

  std::vector<Spectrum> spectra(std::string_view text) const {
    std::vector<Spectrum> all;
    read_spectra(scratch.write("a.mzML", text), [&](const Spectrum& each) { all.push_back(each); });
    return all;
  }

  std::string rewritten(std::string_view text, const SpectrumRewriter& rewrite = doubled,
                        std::string_view name = "out.mzML", const std::string& processing = "double",
                        int threads = 1) const {
    AtomicFile file(scratch / name);
    rewrite_mzml(scratch.write("a.mzML", text), file, processing, rewrite, threads);
    file.commit();
    return scratch.read(name);
  }

  void expect_array_refused(std::string_view params, std::string_view bytes, const std::string& words) const {
    EXPECT_REFUSED(spectra(document(spectrum(array(term(intensity).append(params), bytes)))), words);
  }
};

TEST_F(Mzml, ReadsPrecisionsCompressionAndGroups) {
  const std::string packed = array(term(intensity) + term(float64) + term(zlib), deflated(bytes_of<double>({7, 8, 9})));
  const std::string counts = array(group("counts"), bytes_of<int>({-1, 0, 16777217}));
  const auto all = spectra(document(spectrum() + spectrum(packed, term(centroid)) + spectrum(counts, group("sticks"))));
  ASSERT_EQ(all.size(), 3);
  EXPECT_EQ(all[0].id, "s&1");
  EXPECT_FALSE(all[0].centroid);
  EXPECT_THAT(all[0].mz.to_vector<double>(), ElementsAre(100, 200.5, 300));
  EXPECT_THAT(all[0].intensity.to_vector<float>(), ElementsAre(1, 5, 2));
  EXPECT_TRUE(all[1].centroid);
  EXPECT_EQ(all[1].mz.size(), 0);
  EXPECT_THAT(all[1].intensity.to_vector<double>(), ElementsAre(7, 8, 9));
  EXPECT_EQ(all[2].index, 2);
  EXPECT_TRUE(all[2].centroid);
  EXPECT_THAT(all[2].intensity.to_vector<double>(), ElementsAre(-1, 0, 16777217));
}

TEST_F(Mzml, KeepsEmptySpectra) {
  const std::string params = term(intensity) + term(float32) + term(zlib);
  const std::string empty = spectrum(array(params, ""), "", 0) + spectrum(array(params, deflated("")), "", 0) +
                            "<spectrum id='bare' defaultArrayLength='0'/>";
  EXPECT_EQ(spectra(document(empty)).size(), 3);
  EXPECT_THAT(rewritten(document(empty)), HasSubstr(empty));
}

TEST_F(Mzml, ReadsBrokenLinesAndAnArraysOwnLength) {
  const std::string text = replaced(document(spectrum(intensity_array(), "", 9)), "<binary>AA", "<binary>\n A\r\nA");
  EXPECT_THAT(read("a.mzML", replaced(text, "encodedLength", "arrayLength='3' encodedLength")).to_vector<float>(),
              ElementsAre(1, 5, 2));
}

TEST_F(Mzml, IsAnArrayOnlyWithOneSpectrum) {
  EXPECT_REFUSED(read("a.mzML", document(spectrum() + spectrum())), "a.mzML: the file holds several spectra");
  EXPECT_REFUSED(read("a.mzML", document("")), "holds no spectra");
  EXPECT_REFUSED(read("a.mzML", document(spectrum(mz_array()))), "has no intensities");
}

TEST_F(Mzml, ChecksTheVersionAndTheRoot) {
  EXPECT_EQ(spectra(replaced(document(), "1.1.0", "")).size(), 1);
  EXPECT_REFUSED(spectra(replaced(document(), "1.1.0", "0.99.1")), "mzML version 0.99.1 is not supported");
  EXPECT_REFUSED(spectra("<mzXML/>"), "it has <mzXML> where <mzML> belongs");
  EXPECT_REFUSED(spectra("<mzML/>"), "has no <run>");
}

TEST_F(Mzml, ChecksLengths) {
  const std::string packed = term(float32) + term(zlib);
  expect_array_refused(term(float32), "12345678",
                       "a.mzML, line 7: the intensity array of spectrum 's&1' should hold 3 float32 values (12 bytes), "
                       "but holds 8 bytes");
  expect_array_refused(packed, deflated("12345678"), "but holds 8 bytes");
  expect_array_refused(packed, deflated(std::string(99999, 'a')), "but holds more");
  const std::string one = array(term(intensity) + packed, deflated("1234"));
  EXPECT_REFUSED(spectra(document(spectrum(one, "", 0))), "should hold 0 float32 values");
  EXPECT_REFUSED(spectra(document(spectrum(one, "", 50'000'000))), "compressed bytes");
  EXPECT_REFUSED(spectra(document(spectrum(one, "", 5'000'000'000))), "line 6: defaultArrayLength is '5000000000'");
  EXPECT_REFUSED(spectra(document(spectrum(mz_array() + replaced(one, "enc", "arrayLength='1' enc")))),
                 "has 3 m/z values but 1 intensities");
}

TEST_F(Mzml, RefusesArraysThatItWouldMisread) {
  const std::string bytes(12, 'a');
  expect_array_refused(term(numpress) + term(numpress_logs), bytes, "two MS-Numpress codes");
  expect_array_refused(term(float32) + "<cvParam name='zstd compression'/>", bytes,
                       "zstd compression is not supported");
  expect_array_refused("", bytes, "not marked as 32-bit or 64-bit");
  expect_array_refused(term(float32) + term(int32), bytes, "two precisions");
  expect_array_refused(group("lost"), bytes, "the parameter group 'lost' is not defined");
  expect_array_refused(term(float32) + term(zlib), bytes, "damaged zlib data");
  EXPECT_REFUSED(spectra(document(spectrum(intensity_array() + intensity_array()))), "a second array");
  for (const char* start : {"<binary>A=", "<binary>A!", "<binary>A"}) {
    EXPECT_REFUSED(spectra(replaced(document(), "<binary>AA", start)), "is not valid base64");
  }
}

TEST_F(Mzml, NamesTheLineOfCutOrBrokenXml) {
  const std::string whole = indexed(document());
  for (std::size_t size = 1; size < whole.size(); size += 7) {
    EXPECT_REFUSED(spectra(whole.substr(0, size)), "the file is cut short");
  }
  EXPECT_REFUSED(rewritten(whole.substr(0, whole.size() - 1)), "a.mzML, line 11: the file is cut short");
  EXPECT_REFUSED(spectra(replaced(whole, "</binary>", "</b>")), "line 7: the file is not valid XML: mismatched tag");
}

TEST_F(Mzml, RefusesEntitiesAndDeepNesting) {
  EXPECT_REFUSED(spectra("<!DOCTYPE mzML [<!ENTITY a 'b'>]>" + document()), "a DOCTYPE is not accepted");
  EXPECT_REFUSED(spectra(fmt::format("<mzML>{}", fmt::join(std::vector<std::string>(99, "<a>"), ""))),
                 "nest more than 64 deep");
}

TEST_F(Mzml, CopiesAllButTheIntensities) {
  const std::string extra = array(term(charge) + term(numpress), "opaque") + "<!-- \xe9 -->";
  const std::string declaration = "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n";
  const std::string input = declaration + document(spectrum(mz_array() + intensity_array() + extra) + spectrum());
  const std::string output =
      rewritten(input, [](const Spectrum& each) { return each.index == 0 ? doubled(each) : std::nullopt; });
  const std::string changed = replaced(array(term(intensity) + term(float32), bytes_of<float>({2, 10, 4})), "\">",
                                       R"(" dataProcessingRef="weft_processing">)");
  EXPECT_THAT(output, ::testing::StartsWith(input.substr(0, input.find("<softwareList"))));
  EXPECT_THAT(output, ::testing::EndsWith(replaced(input.substr(input.find("<run")), intensity_array(), changed)));
}

TEST_F(Mzml, KeepsCompressionAndUpdatesTheSummary) {
  const std::string packed = array(term(intensity) + term(float64) + term(zlib), deflated(bytes_of<double>({7, 9, 8})));
  const std::string summary = term(base_mz, "1") + term(base_intensity, "1") + term(ion_current, "1");
  const std::string output = rewritten(document(spectrum(mz_array() + packed, summary)));
  EXPECT_THAT(output, HasSubstr(term(base_mz, "200.5") + term(base_intensity, "18") + term(ion_current, "48")));
  EXPECT_THAT(output, HasSubstr(term(zlib)));
  EXPECT_THAT(read("b.mzML", output).to_vector<double>(), ElementsAre(14, 18, 16));
}

TEST_F(Mzml, RewritesIntegersAsFloatsAndLeavesTheirGroup) {
  const std::string bytes = bytes_of<int>({1, 2, 3});
  const std::string shared = spectrum(array(group("counts"), bytes));
  const std::string input = document(shared + spectrum(array(term(intensity) + term(int32), bytes)) + shared);
  const auto all =
      spectra(rewritten(input, [](const Spectrum& each) { return each.index < 2 ? doubled(each) : std::nullopt; }));
  EXPECT_THAT(all.at(0).intensity.to_vector<double>(), ElementsAre(2, 4, 6));
  EXPECT_THAT(all.at(1).intensity.to_vector<double>(), ElementsAre(2, 4, 6));
  EXPECT_THAT(all.at(2).intensity.to_vector<double>(), ElementsAre(1, 2, 3));
}

TEST_F(Mzml, RecordsTheProcessing) {
  const std::string once = rewritten(document(), doubled, "out.mzML", "a<b & \"\xc3\xa9\"\n\1\xff");
  EXPECT_THAT(once, HasSubstr(R"(<softwareList count="2"><software id="weft"/>  <software id="weft_2")"));
  EXPECT_THAT(once, HasSubstr(R"(softwareRef="weft_2")"));
  EXPECT_THAT(once, HasSubstr(R"(value="a&lt;b &amp; &quot;&#233;&quot;&#10;&#65533;&#65533;")"));
  const std::string twice = rewritten(once);
  EXPECT_THAT(twice, HasSubstr(R"(<dataProcessingList count="2">)"));
  EXPECT_THAT(twice, HasSubstr(R"(dataProcessingRef="weft_processing_2")"));
}

TEST_F(Mzml, AddsMissingListsInTheDocumentsNamespace) {
  EXPECT_THAT(rewritten("<m:mzML xmlns:m='m'><m:run/></m:mzML>"),
              ::testing::ContainsRegex("<m:softwareList count=\"1\"><m:software .*<m:dataProcessingList .*<m:run/>"));
}

TEST_F(Mzml, FollowsVersionOnePointZero) {
  const std::string description =
      "<spectrumDescription>" + term(centroid) + term(ion_current) + "</spectrumDescription>";
  const std::string input = replaced(document(spectrum(intensity_array(), description)), "1.1.0", "1.0");
  EXPECT_TRUE(spectra(input).at(0).centroid);
  EXPECT_THAT(rewritten(input), ::testing::AllOf(HasSubstr(term(ion_current, "16")), HasSubstr("<softwareParam ")));
}

TEST_F(Mzml, WritesAFreshIndexAndChecksum) {
  constexpr std::size_t count = 1000;  // Enough for several blocks of input.
  const std::string output = rewritten(many_spectra(count));
  EXPECT_EQ(spectra(output).size(), count);
  std::string offsets;
  for (auto at = output.find("<spectrum "); at != std::string::npos; at = output.find("<spectrum ", at + 1)) {
    offsets += fmt::format("\n      <offset idRef=\"s&amp;1\">{}</offset>", at);
  }
  EXPECT_THAT(output, HasSubstr("<index name=\"spectrum\">" + offsets + "\n    </index>"));
  EXPECT_THAT(output, HasSubstr(fmt::format("<offset idRef=\"TIC\">{}<", output.find("<chromatogram "))));
  EXPECT_THAT(output, HasSubstr(fmt::format("<indexListOffset>{}<", output.find("<indexList count=\"2\""))));
  EXPECT_THAT(output, ::testing::Not(HasSubstr("stale")));

  constexpr std::string_view tag = "<fileChecksum>";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(output.data()), output.find(tag) + tag.size(), digest.data());
  EXPECT_THAT(output, HasSubstr(fmt::format("{}{:02x}<", tag, fmt::join(digest, ""))));
}

TEST_F(Mzml, KeepsUtf16) {
  for (const bool big_endian : {false, true}) {
    const auto widened = [&](std::string_view text) {
      std::string wide = big_endian ? "\xfe\xff" : "\xff\xfe";
      for (const char letter : text) wide += big_endian ? std::string{0, letter} : std::string{letter, 0};
      return wide;
    };
    EXPECT_EQ(rewritten(widened(document())), widened(rewritten(document())));
  }
}

TEST_F(Mzml, WritesAndReadsGzip) {
  std::string packed = rewritten(indexed(document()), doubled, "out.mzML.gz");
  EXPECT_THAT(packed, ::testing::StartsWith("\x1f\x8b"));
  EXPECT_THAT(read("b.mzML.gz", packed).to_vector<float>(), ElementsAre(2, 10, 4));
  EXPECT_REFUSED(read("b.mzML.gz", packed.substr(0, packed.size() - 3)), "b.mzML.gz: the gzip data are cut short");
  packed[packed.size() - 6] ^= 1;
  EXPECT_REFUSED(read("b.mzML.gz", packed), "the gzip data are damaged");
}

TEST_F(Mzml, ReadsNumpressAndRewritesItAsFloats) {
  const std::string axis = array(term(mz) + term(float32) + term(numpress), linear_numpress());
  const std::string counts = array(group("counts") + term(numpress_integers) + term(zlib), deflated("\x71\x86\x71"));
  const std::string logs = array(term(intensity) + term(numpress_logs_then_zlib),
                                 deflated("\x40\0\0\0\0\0\0\0"s + bytes_of<std::uint16_t>({0, 2, 0})));
  const std::string output = rewritten(document(spectrum(axis + counts) + spectrum(logs)));
  EXPECT_THAT(output, HasSubstr(axis));
  const auto all = spectra(output);
  EXPECT_THAT(all.at(0).mz.to_vector<double>(), ElementsAre(100, 200.5, 300));
  EXPECT_THAT(all.at(0).intensity.to_vector<double>(), ElementsAre(2, 0, 46));
  EXPECT_THAT(all.at(1).intensity.to_vector<double>(), ElementsAre(0, ::testing::DoubleNear(3.43656, 1e-5), 0));
}

TEST_F(Mzml, CountsNumpressBeforeItDecodes) {
  const std::string whole = linear_numpress();
  const std::string words = "has MS-Numpress data that are damaged, or are not 3 values";
  for (std::size_t size = 1; size < whole.size(); ++size)
    expect_array_refused(term(numpress), whole.substr(0, size), words);
  expect_array_refused(term(numpress), whole + std::string(999, '\x88'), words);
  expect_array_refused(term(numpress), replaced(whole, "\xfe", "\x1e"), words);
  expect_array_refused(term(numpress), replaced(whole, "@", "\0"s), words);
  expect_array_refused(term(numpress_logs), whole.substr(0, 15), words);
  expect_array_refused(term(numpress_logs_then_zlib), deflated(std::string(99999, 'a')), "but holds more");
}

TEST_F(Mzml, ThreadsChangeNothing) {
  const std::string input = many_spectra(3000);
  const auto numbered = [](const Spectrum& each) {
    return Revision{array_of<float>({static_cast<float>(each.index), 0, 0}, {3})};
  };
  EXPECT_TRUE(rewritten(input, numbered, "out.mzML", "", 8) == rewritten(input, numbered, "out.mzML", "", 1));
  float delivered = 0;
  map_spectra(scratch / "a.mzML", 8, [&](const Spectrum& each) {
    return [&, result = numbered(each).intensity] { ASSERT_EQ(result.values<float>()[0], delivered++); };
  });
  EXPECT_EQ(delivered, 3000);
}

TEST_F(Mzml, ThreadsReportTheFirstFaultInTheFile) {
  const std::string input = many_spectra(2000);
  const auto path = scratch.write("a.mzML", input.substr(0, input.size() - 1000));
  int delivered = 0;
  const auto work = [&](const Spectrum& each) {
    if (each.index >= 700) throw InputError(fmt::format("at {}.", each.index));
    return [&] { ++delivered; };
  };
  EXPECT_REFUSED(map_spectra(path, 4, work), "at 700.");
  EXPECT_EQ(delivered % 700, 0);
  EXPECT_REFUSED(map_spectra(path, 4, [](const Spectrum&) { return [] {}; }), "the file is cut short");
}

TEST_F(Mzml, PassesOnTheRewritersFaults) {
  EXPECT_ERROR(RunError, rewritten(document(), [](const Spectrum&) -> Revision { throw RunError("device"); }),
               "device");
  EXPECT_ERROR(InternalError, rewritten(document(), [](const Spectrum& each) { return Revision{each.mz}; }),
               "are float32 [3], but were rewritten as float64 [3]");
}

TEST_F(Mzml, TellsWhatIsNotOneMassAxisInOrder) {
  const auto doubles = [](int kind, const std::vector<double>& values) {
    return array(term(kind) + term(float64), bytes_of(values));
  };
  const auto axis_of = [&](const std::string& arrays, const std::string& params = "") {
    return spectra(document(spectrum(arrays + intensity_array(), params)))[0].axis;
  };
  EXPECT_EQ(axis_of(mz_array()), SpectrumAxis::mass);
  EXPECT_EQ(axis_of(doubles(mz, {3, 2, 2})), SpectrumAxis::mass);
  EXPECT_EQ(axis_of(mz_array() + doubles(mobilities, {1, 1, 1})), SpectrumAxis::mass);
  EXPECT_EQ(axis_of(mz_array() + doubles(mobilities, {1, 2, 1})), SpectrumAxis::several_scans);
  EXPECT_EQ(axis_of(doubles(mz, {1, 3, 2})), SpectrumAxis::several_scans);
  EXPECT_EQ(axis_of(doubles(wavelengths, {1, 2, 3})), SpectrumAxis::other);
  EXPECT_EQ(axis_of(mz_array(), term(light)), SpectrumAxis::other);
}

TEST_F(Mzml, ChromatogramsFollowTheNewIntensities) {
  const auto at = [](std::string_view seconds) {
    return spectrum(mz_array() + intensity_array(),
                    "<scanList><scan>" + term(start_time, seconds) + "</scan></scanList>");
  };
  const auto chromatogram = [](int kind, const std::vector<float>& values) {
    const std::string minutes = replaced(term(times), "/>", " unitAccession='UO:0000031'/>");
    return fmt::format(
        "<chromatogram defaultArrayLength='3'>{}<binaryDataArrayList>{}{}</binaryDataArrayList>"
        "</chromatogram>",
        term(kind), array(minutes + term(float32), bytes_of<float>({0.1F, 0.2F, 0.3F})),
        array(term(intensity) + term(float32), bytes_of(values)));
  };
  const auto with_chromatograms = [&](const std::string& scans) {
    const std::string both =
        chromatogram(total_ion_chromatogram, {8, 9, 10}) + chromatogram(base_peak_chromatogram, {5, 6, 7});
    return replaced(document(scans), "<chromatogramList>", "<chromatogramList>" + both);
  };
  const auto holds = [](const std::vector<float>& values) { return HasSubstr(base64(bytes_of(values))); };
  EXPECT_THAT(rewritten(with_chromatograms(at("6") + at("7") + at("18") + at("18"))),
              AllOf(holds({16, 9, 32}), holds({10, 6, 10})));
  const auto second_only = [](const Spectrum& each) { return each.index == 1 ? doubled(each) : std::nullopt; };
  EXPECT_THAT(rewritten(with_chromatograms(spectrum() + spectrum() + spectrum()), second_only), holds({8, 16, 10}));
}

TEST_F(Mzml, BoundsAllButTheArraysOfTheStatedLengths) {
  const std::string filler(33 << 20, ' ');
  for (const char* place : {"<softwareList", "<spectrum id", "</binary>", " defaultArrayLength", "</indexedmzML>"})
    EXPECT_REFUSED(spectra(replaced(indexed(document()), place, filler + place)), "is over the limit of 32") << place;
  const std::vector<double> points(5 << 20, 1);
  const std::string large = array(term(intensity) + term(float64), bytes_of(points));
  EXPECT_EQ(spectra(document(spectrum(large, "", points.size())))[0].intensity.size(), points.size());
}

TEST_F(Mzml, NamesAByteThatIsNotUtf8) {
  EXPECT_REFUSED(spectra(replaced(document(), "id=\"r\"", "id=\"5\xb5M\"")), "line 4: the byte 0xB5 is not UTF-8");
}

}  // namespace
}  // namespace weft::spectra
