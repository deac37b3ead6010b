#include "backends/cpu/codegen/jit.hpp"

#include <dlfcn.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar.h>
#include <sleef.h>

#include <mutex>

#include "backends/cpu/codegen/emit.hpp"
#include "backends/cpu/codegen/emit_nest.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"

namespace weft::cpu {
namespace {

// Part of every cache key. Change it with the passes or options below.
constexpr std::string_view pipeline = "early-cse,dce,licm;O2,unpredictable;strict";

void initialise_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
}

void check(llvm::Error error) {
  if (error) fail("cannot load the compiled code: {}", llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

std::unique_ptr<llvm::TargetMachine> make_machine(const Target& target) {
  initialise_llvm();
  std::string error;
  const llvm::Target* const found = llvm::TargetRegistry::lookupTarget(target.triple, error);
  if (found == nullptr) fail("LLVM cannot compile for {}: {}", target.triple, error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      found->createTargetMachine(target.triple, target.processor, target.features, options, llvm::Reloc::PIC_,
                                 llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default));
}

void optimise_fully(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder passes(&machine);
  passes.registerModuleAnalyses(modules);
  passes.registerCGSCCAnalyses(calls);
  passes.registerFunctionAnalyses(functions);
  passes.registerLoopAnalyses(loops);
  passes.crossRegisterProxies(loops, functions, calls, modules);
  passes.buildPerModuleDefaultPipeline(llvm::OptimizationLevel::O2).run(module, modules);
  // Otherwise a select on a loop's critical path becomes a branch, though what it tests is as a rule the data.
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (llvm::isa<llvm::SelectInst>(instruction))
        instruction.setMetadata(llvm::LLVMContext::MD_unpredictable, llvm::MDNode::get(module.getContext(), {}));
    }
  }
}

// Printing the module would take longer than making it.
std::string bitcode_of(const llvm::Module& module) {
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(module, stream);
  return bytes;
}

}  // namespace

struct Translation::State {
  Target target;
  llvm::LLVMContext context;
  llvm::Module module{"weft", context};
  bool is_nest = false;

  llvm::Function* declare_function() {
    auto* const type =
        llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::PointerType::get(context, 0)}, false);
    llvm::Function* const function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, "stage", module);
    function->setDoesNotThrow();
    // Without these, LLVM splits 512-bit vectors in two on processors that it believes prefer that.
    function->addFnAttr("min-legal-vector-width", std::to_string(target.vector_bits));
    function->addFnAttr("prefer-vector-width", std::to_string(target.vector_bits));
    return function;
  }

  std::string name(llvm::Function* function, std::string_view kind) const {
    std::string key =
        fmt::format("{}_{}", kind,
                    fingerprint(fmt::format("{} {} {} {} {}\n{}", LLVM_VERSION_STRING, pipeline, target.triple,
                                            target.processor, target.features, bitcode_of(module))));
    function->setName(key);
    return key;
  }

  // A stage is vector code already, so LLVM's middle end has only to share and to hoist.
  std::string run_passes(std::optional<llvm::CodeGenFileType> output) {
    std::string faults;
    llvm::raw_string_ostream fault_stream(faults);
    if (llvm::verifyModule(module, &fault_stream)) bug("the CPU device made invalid LLVM IR: {}", faults);

    const std::unique_ptr<llvm::TargetMachine> machine = make_machine(target);
    module.setTargetTriple(target.triple);
    module.setDataLayout(machine->createDataLayout());
    if (is_nest) optimise_fully(module, *machine);
    llvm::SmallString<0> bytes;
    llvm::raw_svector_ostream stream(bytes);
    llvm::legacy::PassManager passes;
    // First, or LLVM takes the target for one without masked loads.
    passes.add(llvm::createTargetTransformInfoWrapperPass(machine->getTargetIRAnalysis()));
    passes.add(llvm::createEarlyCSEPass());
    passes.add(llvm::createDeadCodeEliminationPass());
    passes.add(llvm::createLICMPass());
    if (output && machine->addPassesToEmitFile(passes, stream, nullptr, *output))
      fail("LLVM cannot write code for {}", target.triple);
    passes.run(module);
    return std::string(bytes);
  }
};

Translation::Translation(const FlatStage& flat, const Target& target) : state_(std::make_unique<State>()) {
  state_->target = target;
  llvm::Function* const function = state_->declare_function();
  emit_stage(function, flat, target);
  key_ = state_->name(function, "stage");
}

Translation::Translation(const ir::Program& program, const compiler::LoopNest& nest, const Target& target,
                         NestSignature& signature)
    : state_(std::make_unique<State>()) {
  state_->target = target;
  state_->is_nest = true;
  llvm::Function* const function = state_->declare_function();
  signature = emit_nest(function, program, nest, target);
  key_ = state_->name(function, "nest");
}

Translation::~Translation() = default;

std::string Translation::object_code() { return state_->run_passes(llvm::CodeGenFileType::ObjectFile); }
std::string Translation::assembly() { return state_->run_passes(llvm::CodeGenFileType::AssemblyFile); }

std::string Translation::llvm_text() {
  state_->run_passes(std::nullopt);
  std::string text;
  llvm::raw_string_ostream stream(text);
  state_->module.print(stream, nullptr);
  return text;
}

struct LinkedCode::State {
  std::unique_ptr<llvm::orc::LLJIT> jit;
};

LinkedCode::LinkedCode() : state_(std::make_unique<State>()) {
  initialise_llvm();
  const auto link_with_jitlink = [](llvm::orc::ExecutionSession& session, const llvm::Triple&) {
    return std::make_unique<llvm::orc::ObjectLinkingLayer>(session);
  };
  state_->jit = checked(llvm::orc::LLJITBuilder()
                            .setObjectLinkingLayerCreator(link_with_jitlink)
                            .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                            .create());
  // This module is loaded privately, so the process's own symbols do not include SLEEF's.
  Dl_info sleef{};
  if (dladdr(reinterpret_cast<const void*>(&Sleef_expf_u10), &sleef) == 0) bug("the SLEEF library is not loaded");
  state_->jit->getMainJITDylib().addGenerator(
      checked(llvm::orc::DynamicLibrarySearchGenerator::Load(sleef.dli_fname, '\0')));
}

LinkedCode::~LinkedCode() = default;

void LinkedCode::add(const std::string& object_code) {
  check(state_->jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object_code)));
}

StageFunction LinkedCode::find(const std::string& key) {
  return checked(state_->jit->lookup(key)).toPtr<StageFunction>();
}

}  // namespace weft::cpu
