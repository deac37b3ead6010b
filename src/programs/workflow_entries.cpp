// The ports and parameters of the workflows on files of spectra, which the driver runs.
#include "programs/entries.hpp"

namespace weft::programs {
namespace {

Entry as_workflow(Entry entry) {
  entry.is_workflow = true;
  entry.build = [name = entry.name](Inputs /*inputs*/, const Context& /*context*/) -> Outputs {
    refuse("{} works on whole files of spectra, so it can only be run, and is no node of a graph", name);
  };
  return entry;
}

}  // namespace

Entry search_entry() {
  return as_workflow(
      {"search",
       "The spectra of a library that are most like each query",
       {{"queries", "a file of centroid spectra"}, {"library", "another"}},
       {{"hits", "a table of query, reference, score and matched peaks; or as .svg, a mirror plot of the best"}},
       {{"tolerance", Numbers{.least = 0}, "0.02", "how far apart two peaks may be, in m/z"},
        {"precursor_tolerance", Numbers{.least = 0}, "0.5", "how far apart the precursors may be, in m/z"},
        {"top", Numbers{.whole = true, .least = 1, .most = 1 << 30}, "5", "the most hits for a query"},
        {"score", Choice{{"cosine", "modified"}}, "cosine",
         "modified also pairs peaks that differ as the precursors do"}}});
}

Entry features_entry() {
  return as_workflow(
      {"features",
       "A cohort's spectra as one table of aligned and normalised peaks",
       {{"spectra", "any number of files of profile spectra, or of tables of two columns"}},
       {{"features", "a table of mz, and a column for each spectrum"}},
       {{"frequency", Numbers{.least = 0, .most = 1}, "0.5", "the least share of the samples that have a peak"},
        {"snr", Numbers{.least = 0}, "5", "the least ratio of a peak's height to the noise"},
        {"value", Choice{{"height", "area"}}, "height", "what the table has of each peak"}}});
}

}  // namespace weft::programs
