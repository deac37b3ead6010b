#include "backends/fpga/codegen/library.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace weft::fpga {
namespace {

struct Module {
  std::string_view name;
  std::string_view text;
};

constexpr auto library_modules = std::to_array<Module>({
#include "verilog.inc"
});

}  // namespace

std::vector<SourceFile> library_for(std::span<const SourceFile> users) {
  std::vector<SourceFile> files;
  std::vector<std::string_view> unread;
  for (const SourceFile& user : users) unread.emplace_back(user.text);
  while (!unread.empty()) {
    const std::string_view text = unread.back();
    unread.pop_back();
    for (const Module& module : library_modules) {
      const std::string file(module.name);
      const std::string instance = "  " + file.substr(0, file.find('.')) + " ";
      if (text.find(instance) == std::string_view::npos || std::ranges::count(files, file, &SourceFile::name) > 0)
        continue;
      files.push_back({file, std::string(module.text)});
      unread.push_back(module.text);
    }
  }
  std::ranges::sort(files, {}, &SourceFile::name);
  return files;
}

}  // namespace weft::fpga
