// From stages and loop nests to machine code in this process. No LLVM type appears here.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "backends/cpu/codegen/flat_stage.hpp"
#include "backends/cpu/codegen/nest.hpp"

namespace weft::cpu {

/// One function as an LLVM module. Different ones may be used from different threads.
class Translation {
 public:
  Translation(const FlatStage& flat, const Target& target);
  Translation(const ir::Program& program, const compiler::LoopNest& nest, const Target& target,
              NestSignature& signature);
  ~Translation();

  /// The fingerprint of the code, the target and the compiler. It is also the function's name.
  const std::string& key() const { return key_; }

  /// Use one of these, once.
  std::string object_code();
  std::string assembly();
  std::string llvm_text();

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::string key_;
};

/// Object code linked into this process, for as long as this lives.
class LinkedCode {
 public:
  LinkedCode();
  ~LinkedCode();

  void add(const std::string& object_code);
  StageFunction find(const std::string& key);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weft::cpu
