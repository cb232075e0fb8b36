// What the accessors share: the tree that they ask, and how answers cross into Rust.
#pragma once

#include "clang/AST/ASTContext.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/Frontend/OpenMP/OMPContext.h"
#include "llvm/Support/StringSaver.h"
#include <deque>

namespace clang {
class ASTUnit;
}

// One parsed file. It owns every answer that is not a node of Clang's.
struct Tree {
  clang::ASTUnit &unit;
  clang::ASTContext &context;
  llvm::BumpPtrAllocator allocator;
  std::deque<clang::APValue> values;
  std::vector<const void *> list;

  llvm::StringRef keep(llvm::StringRef text) { return llvm::StringSaver(allocator).save(text); }
  const clang::APValue *keep(clang::APValue value) { return &values.emplace_back(std::move(value)); }
};

// A node, a number, or the start and length of a text or a list. All zero when there is no answer.
struct Answer {
  uint64_t first = 0, second = 0;

  Answer() = default;
  Answer(const void *node) : first(reinterpret_cast<uint64_t>(node)) {}
  Answer(const void *start, uint64_t length) : first(reinterpret_cast<uint64_t>(start)), second(length) {}
  Answer(const char *text) : Answer(llvm::StringRef(text)) {}
  Answer(llvm::StringRef text) : Answer(text.data(), text.size()) {}
  Answer(clang::QualType type) : Answer(type.getAsOpaquePtr()) {}
  Answer(clang::CharUnits size) : first(size.getQuantity()) {}
  Answer(clang::SourceLocation location) : first(location.getRawEncoding()) {}
  Answer(const llvm::APInt &low) : first(low.extractBitsAsZExtValue(64, 0)), second(low.extractBitsAsZExtValue(64, 64)) {}
  template <class Number, class = std::enable_if_t<std::is_integral_v<Number> || std::is_enum_v<Number>>>
  Answer(Number number) : first(static_cast<uint64_t>(number)) {}
};

// The traits of one side, for context selectors. An `isa` is a feature or the processor.
struct SideContext : llvm::omp::OMPContext {
  const clang::TargetOptions &options;

  SideContext(const clang::TargetInfo &target, bool is_device)
      : OMPContext(is_device, target.getTriple(), {}, -1), options(target.getTargetOpts()) {}

  bool matchesISATrait(llvm::StringRef name) const override { return name == options.CPU || options.FeatureMap.lookup(name); }
};
