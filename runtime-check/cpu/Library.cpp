#include "runtime-check/cpu/Library.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"

#include <cmath>

using namespace llvm;

namespace gpurace::runtime {
namespace {

using Reals = std::array<double, 3>;
using Integers = std::array<APInt, 3>;

struct Row {
  /// Between spaces, as `spellingOf` gives them.
  StringRef Names;
  double (*OnReals)(const Reals &) = nullptr;
  bool IsExact = true;
  APInt (*OnIntegers)(const Integers &) = nullptr;
};

constexpr Row exact(StringRef Names, double (*Compute)(const Reals &)) { return {Names, Compute}; }
constexpr Row close(StringRef Names, double (*Compute)(const Reals &)) {
  return {Names, Compute, false};
}
constexpr Row integer(StringRef Names, APInt (*Compute)(const Integers &)) {
  return {Names, nullptr, true, Compute};
}

APInt number(const Integers &X, unsigned Value) { return {X[0].getBitWidth(), Value}; }

APInt funnel(const Integers &X, bool Left) {
  unsigned Width = X[0].getBitWidth(), Shift = X[2].urem(Width);
  return X[0].concat(X[1]).extractBits(Width, Left ? Width - Shift : Shift);
}

constexpr Row Rows[] = {
    integer(" smin ", [](auto &X) { return APIntOps::smin(X[0], X[1]); }),
    integer(" smax ", [](auto &X) { return APIntOps::smax(X[0], X[1]); }),
    integer(" umin ", [](auto &X) { return APIntOps::umin(X[0], X[1]); }),
    integer(" umax ", [](auto &X) { return APIntOps::umax(X[0], X[1]); }),
    integer(" abs ", [](auto &X) { return X[0].abs(); }),
    integer(" ctpop ", [](auto &X) { return number(X, X[0].popcount()); }),
    integer(" ctlz ", [](auto &X) { return number(X, X[0].countl_zero()); }),
    integer(" cttz ", [](auto &X) { return number(X, X[0].countr_zero()); }),
    integer(" bitreverse ", [](auto &X) { return X[0].reverseBits(); }),
    integer(" bswap ", [](auto &X) { return X[0].byteSwap(); }),
    integer(" fshl ", [](auto &X) { return funnel(X, true); }),
    integer(" fshr ", [](auto &X) { return funnel(X, false); }),
    integer(" sadd.sat ", [](auto &X) { return X[0].sadd_sat(X[1]); }),
    integer(" uadd.sat ", [](auto &X) { return X[0].uadd_sat(X[1]); }),
    integer(" ssub.sat ", [](auto &X) { return X[0].ssub_sat(X[1]); }),
    integer(" usub.sat ", [](auto &X) { return X[0].usub_sat(X[1]); }),

    exact(" add fadd_rn dadd_rn ", [](auto &X) { return X[0] + X[1]; }),
    exact(" sub fsub_rn dsub_rn ", [](auto &X) { return X[0] - X[1]; }),
    exact(" mul fmul_rn dmul_rn ", [](auto &X) { return X[0] * X[1]; }),
    exact(" div fdiv_rn ddiv_rn ", [](auto &X) { return X[0] / X[1]; }),
    exact(" rcp frcp_rn drcp_rn ", [](auto &X) { return 1 / X[0]; }),
    exact(" neg ", [](auto &X) { return -X[0]; }),
    exact(" fma fmuladd fmaf_rn fma_rn ", [](auto &X) { return std::fma(X[0], X[1], X[2]); }),
    exact(" fabs abs ", [](auto &X) { return std::fabs(X[0]); }),
    exact(" fmin minnum min ", [](auto &X) { return std::fmin(X[0], X[1]); }),
    exact(" fmax maxnum max ", [](auto &X) { return std::fmax(X[0], X[1]); }),
    exact(" copysign ", [](auto &X) { return std::copysign(X[0], X[1]); }),
    exact(" fmod ", [](auto &X) { return std::fmod(X[0], X[1]); }),
    exact(" sqrt fsqrt_rn dsqrt_rn ", [](auto &X) { return std::sqrt(X[0]); }),
    exact(" saturate ", [](auto &X) { return std::fmin(std::fmax(X[0], 0.0), 1.0); }),
    exact(" floor cvt.rmi float2int_rd float2uint_rd double2int_rd ",
          [](auto &X) { return std::floor(X[0]); }),
    exact(" ceil cvt.rpi float2int_ru float2uint_ru double2int_ru ",
          [](auto &X) { return std::ceil(X[0]); }),
    exact(" trunc cvt.rzi float2int_rz float2uint_rz double2int_rz float2ll_rz ",
          [](auto &X) { return std::trunc(X[0]); }),
    exact(" rint nearbyint llrint cvt.rni float2int_rn float2uint_rn double2int_rn float2ll_rn ",
          [](auto &X) { return std::nearbyint(X[0]); }),
    exact(" round llround ", [](auto &X) { return std::round(X[0]); }),
    exact(" cvt ll2float_rn int2float_rn uint2float_rn int2double_rn double2float_rn ",
          [](auto &X) { return X[0]; }),
    exact(" isnan isnand ", [](auto &X) -> double { return std::isnan(X[0]); }),
    exact(" isinf isinfd ", [](auto &X) -> double { return std::isinf(X[0]); }),
    exact(" finite isfinited ", [](auto &X) -> double { return std::isfinite(X[0]); }),
    exact(" signbit signbitd ", [](auto &X) -> double { return std::signbit(X[0]); }),

    close(" fdivide div.approx div.full ", [](auto &X) { return X[0] / X[1]; }),
    close(" rcp.approx ", [](auto &X) { return 1 / X[0]; }),
    close(" sqrt.approx ", [](auto &X) { return std::sqrt(X[0]); }),
    close(" rsqrt frsqrt_rn rsqrt.approx ", [](auto &X) { return 1 / std::sqrt(X[0]); }),
    close(" cbrt ", [](auto &X) { return std::cbrt(X[0]); }),
    close(" hypot ", [](auto &X) { return std::hypot(X[0], X[1]); }),
    close(" pow ", [](auto &X) { return std::pow(X[0], X[1]); }),
    close(" exp ", [](auto &X) { return std::exp(X[0]); }),
    close(" exp2 ex2.approx ", [](auto &X) { return std::exp2(X[0]); }),
    close(" expm1 ", [](auto &X) { return std::expm1(X[0]); }),
    close(" log ", [](auto &X) { return std::log(X[0]); }),
    close(" log2 lg2.approx ", [](auto &X) { return std::log2(X[0]); }),
    close(" log10 ", [](auto &X) { return std::log10(X[0]); }),
    close(" log1p ", [](auto &X) { return std::log1p(X[0]); }),
    close(" sin sin.approx ", [](auto &X) { return std::sin(X[0]); }),
    close(" cos cos.approx ", [](auto &X) { return std::cos(X[0]); }),
    close(" tan ", [](auto &X) { return std::tan(X[0]); }),
    close(" asin ", [](auto &X) { return std::asin(X[0]); }),
    close(" acos ", [](auto &X) { return std::acos(X[0]); }),
    close(" atan ", [](auto &X) { return std::atan(X[0]); }),
    close(" atan2 ", [](auto &X) { return std::atan2(X[0], X[1]); }),
    close(" sinh ", [](auto &X) { return std::sinh(X[0]); }),
    close(" cosh ", [](auto &X) { return std::cosh(X[0]); }),
    close(" tanh tanh.approx ", [](auto &X) { return std::tanh(X[0]); }),
    close(" erf ", [](auto &X) { return std::erf(X[0]); }),
};

/// The types that PTX and LLVM append to a name.
constexpr std::pair<StringRef, Scalar::Kind> TypeWords[] = {
    {" f16 ", Scalar::Kind::Half},
    {" bf16 ", Scalar::Kind::BFloat},
    {" f32 f ", Scalar::Kind::Float},
    {" f64 d ", Scalar::Kind::Double},
    {" s16 s32 s64 i8 i16 i32 i64 ", Scalar::Kind::Integer},
    {" u16 u32 u64 ", Scalar::Kind::Unsigned},
};

bool lists(StringRef Names, StringRef Name) { return Names.contains((" " + Name + " ").str()); }

struct Spelling {
  /// Without prefixes, types and the default rounding. Any other modifier stays, and fits no row.
  std::string Stem;
  SmallVector<Scalar::Kind, 2> Types;
};

Spelling spellingOf(const CallInst &Call) {
  StringRef Name = nameOf(Call).ltrim("{ \t\n").take_until(isSpace);
  for (StringRef Prefix : {"llvm.", "nvvm.", "__nv_", "fast_"})
    Name.consume_front(Prefix);
  Spelling Result;
  for (StringRef Word : llvm::split(Name, '.')) {
    const auto *Type = find_if(TypeWords, [&](auto &Entry) { return lists(Entry.first, Word); });
    if (Type != std::end(TypeWords))
      Result.Types.push_back(Type->second);
    else if (Word != "rn" && !(Word == "ftz" && Name.contains("approx")))
      Result.Stem += (Result.Stem.empty() ? "" : ".") + Word.str();
  }
  return Result;
}

} // namespace

StringRef nameOf(const CallInst &Call) {
  const auto *Ptx = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Ptx ? Ptx->getAsmString() : Call.getCalledOperand()->getName();
}

bool readsClock(StringRef Name) {
  return any_of(ArrayRef<StringRef>{"%clock", "%globaltimer", "sreg.clock", "sreg.globaltimer"},
                [&](StringRef Part) { return Name.contains(Part); });
}

bool readsTexture(StringRef Name) {
  Name.consume_front("llvm.nvvm.");
  return Name.starts_with("tex.") || Name.starts_with("tld4.");
}

std::optional<unsigned> findInLibrary(const CallInst &Call) {
  auto IsNarrow = [](const Value *V) {
    return V->getType()->isSingleValueType() && V->getType()->getScalarSizeInBits() <= 64;
  };
  if (Call.arg_empty() || Call.arg_size() > 3 || !IsNarrow(&Call) || !all_of(Call.args(), IsNarrow))
    return std::nullopt;
  // Inline PTX counts where it is one instruction on its operands in their order.
  if (StringRef Text = nameOf(Call); Call.isInlineAsm()) {
    std::string Wanted = "$0", Operands = Text.ltrim("{ \t\n").drop_until(isSpace).str();
    for (unsigned N = 1; N <= Call.arg_size(); ++N)
      Wanted += ",$" + utostr(N);
    std::erase_if(Operands, [](char C) { return isSpace(C) || C == '}' || C == ';'; });
    if (Operands != Wanted)
      return std::nullopt;
  }
  Spelling Spelt = spellingOf(Call);
  StringRef Stem = Spelt.Stem;
  bool OnIntegers = Call.getType()->isIntOrIntVectorTy() && nameOf(Call).starts_with("llvm.") &&
                    Call.getArgOperand(0)->getType() == Call.getType();
  if (Call.isInlineAsm() && none_of(Spelt.Types, [](Scalar::Kind K) { return Scalar{K}.isReal(); }))
    return std::nullopt;
  for (auto [Index, R] : enumerate(Rows))
    if ((R.OnIntegers != nullptr) == OnIntegers &&
        (lists(R.Names, Stem) || (Stem.ends_with('f') && lists(R.Names, Stem.drop_back()))))
      return Index;
  return std::nullopt;
}

void retype(const CallInst &Call, Scalar &Result, Scalar &Operands) {
  Spelling Spelt = spellingOf(Call);
  if (Call.isInlineAsm()) {
    Result.Is = Spelt.Types.front();
    Operands.Is = Spelt.Types.back();
  } else if (StringRef(Spelt.Stem).contains("uint")) {
    (Result.isReal() ? Operands : Result).Is = Scalar::Kind::Unsigned;
  }
}

Datum callLibrary(unsigned Index, Scalar Result, Scalar Operands, Datum A, Datum B, Datum C) {
  const Row &R = Rows[Index];
  uint32_t Doubts = A.Doubts | B.Doubts | C.Doubts;
  if (R.OnIntegers) {
    auto Of = [&](Datum D) { return APInt(Operands.Width, truncated(D.Bits, Operands.Width)); };
    return {R.OnIntegers({Of(A), Of(B), Of(C)}).getZExtValue(), Doubts};
  }
  Reals X = {toReal(A.Bits, Operands), toReal(B.Bits, Operands), toReal(C.Bits, Operands)};
  return {fromReal(R.OnReals(X), Result), R.IsExact || X[0] == 0 ? Doubts : Doubts | Inexact};
}

} // namespace gpurace::runtime
