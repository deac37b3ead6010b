// Writing source code.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "base/source_text.hpp"

namespace weft::gpu {

/// Lines that are indented by their braces.
class Text {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> form, Args&&... args) {
    add(fmt::format(form, std::forward<Args>(args)...));
  }
  /// A line that ends in an opening brace.
  template <class... Args>
  void open(fmt::format_string<Args...> form, Args&&... args) {
    const std::string head = fmt::format(form, std::forward<Args>(args)...);
    add(head.empty() ? "{" : head + " {");
  }
  void close() { add("}"); }
  /// Any number of lines, as they are but for their indentation. Empty ones are dropped.
  void add(std::string_view lines);

  const std::string& str() const { return text_; }

 private:
  std::string text_;
  int depth_ = 0;
};

}  // namespace weft::gpu
