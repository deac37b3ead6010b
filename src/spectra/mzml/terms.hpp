// The accessions, in the PSI-MS controlled vocabulary, of the terms that Weft acts on.
#pragma once

#include <array>
#include <string_view>

namespace weft::spectra::terms {

constexpr std::string_view centroid_spectrum = "MS:1000127";
constexpr std::string_view profile_spectrum = "MS:1000128";
constexpr std::string_view ms_level = "MS:1000511";
constexpr std::string_view ms1_spectrum = "MS:1000579";
constexpr std::string_view msn_spectrum = "MS:1000580";
constexpr std::string_view mass_spectrum = "MS:1000294";
constexpr std::string_view positive_scan = "MS:1000130";
constexpr std::string_view negative_scan = "MS:1000129";
constexpr std::string_view spectrum_title = "MS:1000796";
constexpr std::string_view lowest_mz = "MS:1000528";
constexpr std::string_view highest_mz = "MS:1000527";
constexpr std::string_view selected_ion_mz = "MS:1000744";
constexpr std::string_view mz_value = "MS:1000040";  // A unit, which mzML 1.0 also has for the selected ion.
constexpr std::string_view isolation_target = "MS:1000827";
constexpr std::string_view charge_state = "MS:1000041";
constexpr std::string_view total_ion_current = "MS:1000285";
constexpr std::string_view base_peak_mz = "MS:1000504";
constexpr std::string_view base_peak_intensity = "MS:1000505";

constexpr std::string_view scan_start_time = "MS:1000016";
/// Electromagnetic radiation, emission, absorption and PDA spectra.
constexpr std::array<std::string_view, 4> light_spectra{"MS:1000804", "MS:1000805", "MS:1000806", "MS:1000620"};

constexpr std::string_view total_ion_chromatogram = "MS:1000235";
constexpr std::string_view base_peak_chromatogram = "MS:1000628";

/// The unit "minute": in the unit ontology, and in older files.
constexpr std::array<std::string_view, 2> minute{"UO:0000031", "MS:1000038"};

constexpr std::string_view time_array = "MS:1000595";
/// The arrays that tell which scan of a frame each point is from: all kinds of ion mobility array, and the position of
/// a scanning quadrupole.
constexpr std::array<std::string_view, 11> frame_arrays{"MS:1002893", "MS:1002477", "MS:1002816", "MS:1003006",
                                                        "MS:1003007", "MS:1003008", "MS:1003153", "MS:1003154",
                                                        "MS:1003155", "MS:1003156", "MS:1003157"};
constexpr std::string_view mz_array = "MS:1000514";
constexpr std::string_view intensity_array = "MS:1000515";

constexpr std::string_view int32 = "MS:1000519";
constexpr std::string_view float32 = "MS:1000521";
constexpr std::string_view int64 = "MS:1000522";
constexpr std::string_view float64 = "MS:1000523";

constexpr std::string_view zlib_compression = "MS:1000574";
constexpr std::string_view no_compression = "MS:1000576";
/// Both are in the order of the enumeration Numpress.
constexpr std::array<std::string_view, 3> numpress{"MS:1002312", "MS:1002313", "MS:1002314"};
constexpr std::array<std::string_view, 3> numpress_then_zlib{"MS:1002746", "MS:1002747", "MS:1002748"};

/// These are of the imaging vocabulary.
constexpr std::string_view position_x = "IMS:1000050";
constexpr std::string_view position_y = "IMS:1000051";
constexpr std::string_view binary_file_id = "IMS:1000080";
constexpr std::string_view external_offset = "IMS:1000102";
constexpr std::string_view external_length = "IMS:1000103";
constexpr std::string_view external_bytes = "IMS:1000104";
constexpr std::string_view imaging_int32 = "IMS:1000141";
constexpr std::string_view imaging_int64 = "IMS:1000142";

constexpr std::string_view data_processing_action = "MS:1000543";
constexpr std::string_view custom_software = "MS:1000799";

}  // namespace weft::spectra::terms
