// Prints an mzML file with one made-up profile spectrum: isotope clusters on a baseline, under Gaussian noise.
#include <fmt/core.h>
#include <openssl/evp.h>

#include <cmath>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr int length = 200'000;

double clean_intensity(double mz) {
  double intensity = 60 + 4e4 / mz;
  for (const double mass : {1046.54, 1296.68, 1619.82, 2093.09, 2465.20}) {
    for (int isotope = 0; isotope < 4; ++isotope) {
      intensity += 900 / (1 + isotope * isotope / 2.0) * std::exp(-std::pow((mz - mass - isotope) / 0.12, 2));
    }
  }
  return intensity;
}

template <class T>
std::string binary_array(const std::vector<T>& values, const char* terms) {
  const std::size_t bytes = values.size() * sizeof(T);
  std::string text((bytes + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), reinterpret_cast<const unsigned char*>(values.data()),
                  static_cast<int>(bytes));
  return fmt::format(R"(<binaryDataArray encodedLength="{}">
          {}
          <cvParam cvRef="MS" accession="MS:1000576" name="no compression"/>
          <binary>{}</binary>
        </binaryDataArray>)",
                     text.size(), terms, text);
}

constexpr const char* mz_terms = R"(<cvParam cvRef="MS" accession="MS:1000514" name="m/z array"/>
          <cvParam cvRef="MS" accession="MS:1000523" name="64-bit float"/>)";
constexpr const char* intensity_terms = R"(<cvParam cvRef="MS" accession="MS:1000515" name="intensity array"/>
          <cvParam cvRef="MS" accession="MS:1000521" name="32-bit float"/>)";

constexpr const char* document = R"(<?xml version="1.0" encoding="UTF-8"?>
<mzML xmlns="http://psi.hupo.org/ms/mzml" version="1.1.0">
  <cvList count="1">
    <cv id="MS" fullName="PSI-MS" URI="https://purl.obolibrary.org/obo/ms.obo"/>
  </cvList>
  <fileDescription><fileContent/></fileDescription>
  <softwareList count="1"><software id="make_spectrum" version="1"/></softwareList>
  <instrumentConfigurationList count="1"><instrumentConfiguration id="none"/></instrumentConfigurationList>
  <dataProcessingList count="1">
    <dataProcessing id="simulation"><processingMethod order="0" softwareRef="make_spectrum"/></dataProcessing>
  </dataProcessingList>
  <run id="simulated" defaultInstrumentConfigurationRef="none">
    <spectrumList count="1" defaultDataProcessingRef="simulation">
      <spectrum index="0" id="scan=1" defaultArrayLength="{}">
        <cvParam cvRef="MS" accession="MS:1000511" name="ms level" value="1"/>
        <cvParam cvRef="MS" accession="MS:1000128" name="profile spectrum"/>
        <binaryDataArrayList count="2">
        {}
        {}
        </binaryDataArrayList>
      </spectrum>
    </spectrumList>
  </run>
</mzML>
)";

}  // namespace

int main() {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 15);
  std::vector<double> mz(length);
  std::vector<float> intensity(length);
  for (int k = 0; k < length; ++k) {
    mz[k] = 800 + 0.01 * k;
    intensity[k] = static_cast<float>(clean_intensity(mz[k]) + noise(random));
  }
  fmt::print(document, length, binary_array(mz, mz_terms), binary_array(intensity, intensity_terms));
}
