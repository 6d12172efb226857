// Images and samplers. An image that a kernel may write is laid out like a CUDA surface, with 16
// bytes for each pixel whatever its format. So two accesses overlap just if their coordinates
// agree.
#include "frontend/clang/opencl/BodyBuilder.h"
#include "frontend/clang/opencl/Families.h"
#include "frontend/device/vocabulary/Vocabulary.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

constexpr int64_t PixelBytes = 16;

/// Below `End`, a coordinate does not reach the next axis's stride, nor the offset 2^62.
struct AxisRow {
  int64_t Stride;
  int64_t End;
};
constexpr AxisRow Axes[] = {
    {PixelBytes, vocabulary::SurfaceRow / PixelBytes},
    {vocabulary::SurfaceRow, vocabulary::SurfaceLayer / vocabulary::SurfaceRow},
    {vocabulary::SurfaceLayer, (int64_t{1} << 62) / vocabulary::SurfaceLayer},
};

struct ImageRow {
  StringRef Name;
  /// An array's layer is the last.
  unsigned Coordinates;
};
constexpr ImageRow Images[] = {
    {"ocl_image1d", 1}, {"ocl_image1d_buffer", 1},      {"ocl_image1d_array", 2},
    {"ocl_image2d", 2}, {"ocl_image2d_depth", 2},       {"ocl_image2d_array", 3},
    {"ocl_image3d", 3}, {"ocl_image2d_array_depth", 3},
};

struct QueryRow {
  StringRef Name;
  StringRef Shape;
  int64_t Least;
};
/// The first three are the lanes of `get_image_dim`. Extensions add formats above the first ones,
/// which are `CLK_R` and `CLK_SNORM_INT8`.
constexpr QueryRow Queries[] = {
    {"get_image_width", "N:P", 1},
    {"get_image_height", "N:P", 1},
    {"get_image_depth", "N:P", 1},
    {"get_image_array_size", "Z:P", 1},
    {"get_image_channel_order", "N:P", 0x10B0},
    {"get_image_channel_data_type", "N:P", 0x10D0},
};

/// The kind of the first parameter, whose type ends in `_ro`, `_wo` or `_rw`.
const ImageRow *imageOf(const BodyBuilder &B) {
  StringRef Kind = B.spellingOf(0).rsplit('_').first;
  const auto *Row = find_if(Images, [&](const ImageRow &R) { return R.Name == Kind; });
  return Row == std::end(Images) ? nullptr : Row;
}

/// Goes on in a block that runs only if the coordinates fit the layout, and gives the pixel's
/// address. `Outside` is the empty block that runs otherwise.
Value *branchToPixel(BodyBuilder &B, Values Coordinates, BasicBlock *&Outside) {
  SmallVector<Value *> Fits;
  for (auto [Coordinate, Axis] : zip(Coordinates, Axes)) {
    Fits.push_back(B.CreateICmpSGE(Coordinate, B.getInt32(0)));
    if (Coordinates.size() > 1)
      Fits.push_back(B.CreateICmpSLT(Coordinate, B.getInt32(Axis.End)));
  }
  Function *Defined = B.GetInsertBlock()->getParent();
  BasicBlock *Inside = BasicBlock::Create(B.getContext(), "", Defined);
  Outside = BasicBlock::Create(B.getContext(), "", Defined);
  B.CreateCondBr(B.CreateAnd(Fits), Inside, Outside);
  B.SetInsertPoint(Inside);
  Value *Offset = nullptr;
  for (auto [Coordinate, Axis] : zip(Coordinates, Axes)) {
    Value *Part = B.CreateNSWMul(B.CreateSExt(Coordinate, B.getInt64Ty()), B.getInt64(Axis.Stride));
    Offset = Offset ? B.CreateNSWAdd(Offset, Part) : Part;
  }
  return B.CreatePtrAdd(B.argument(0), Offset);
}

void writePixel(BodyBuilder &B, Values Coordinates) {
  BasicBlock *Outside = nullptr;
  Value *Address = branchToPixel(B, Coordinates, Outside);
  SmallVector<Value *> Channels = B.lanesOf(B.argument(2));
  for (Value *&Channel : Channels)
    Channel = B.promote(Channel);
  B.CreateAlignedStore(B.join(Channels), Address, Align(PixelBytes));
  B.CreateBr(Outside);
  B.SetInsertPoint(Outside);
  B.CreateRetVoid();
}

void readPixel(BodyBuilder &B, Values Coordinates) {
  BasicBlock *Outside = nullptr;
  Value *Address = branchToPixel(B, Coordinates, Outside);
  Type *Result = B.resultType(), *Held = Result->getWithNewType(B.getInt32Ty());
  // The image's format may have rounded or dropped what was written.
  SmallVector<Value *> Operands = {B.argument(0)};
  append_range(Operands, B.lanesOf(B.CreateAlignedLoad(Held, Address, Align(PixelBytes))));
  B.CreateRet(B.callOverload("opaque." + B.name(), Result, Operands));
  B.SetInsertPoint(Outside);
  B.CreateRet(B.callOverload("fresh." + B.name(), Result, {}));
}

void readTexture(BodyBuilder &B, Values Coordinates) {
  SmallVector<Value *> Operands;
  for (unsigned Index = 0; Index + 1 < B.argumentCount(); ++Index)
    Operands.push_back(B.argument(Index));
  append_range(Operands, Coordinates);
  B.CreateRet(B.callOverload("tex." + B.name(), B.resultType(), Operands));
}

Value *query(BodyBuilder &B, const QueryRow &Row) {
  Type *Integer = B.resultElement();
  Value *Answer = B.callOverload("opaque." + Row.Name, Integer, B.argument(0));
  return B.intrinsic(Intrinsic::smax, {Answer, ConstantInt::get(Integer, Row.Least)});
}

} // namespace

bool defineImageAccess(BodyBuilder &B) {
  const ImageRow *Image = imageOf(B);
  auto [Verb, Channel] = B.name().split("_image");
  if (!Image || !is_contained<StringRef>({"f", "h", "i", "ui"}, Channel))
    return false;
  // The forms that take a mipmap's level have further parameters.
  bool IsTexture = B.spellingOf(0).ends_with("_ro");
  bool Writes = Verb == "write" && B.has("V:Pnx");
  bool Reads = Verb == "read" && (B.has("x:Pn") || (IsTexture && B.has("x:PPy")));
  if (!Reads && !Writes)
    return false;
  // Three coordinates come in a vector of four, whose last lane is ignored.
  Value *Position = B.argument(Writes ? 1 : B.argumentCount() - 1);
  if (laneCount(Position->getType()) != PowerOf2Ceil(Image->Coordinates))
    return false;
  SmallVector<Value *> Coordinates = B.lanesOf(Position);
  Coordinates.truncate(Image->Coordinates);
  (Writes ? writePixel : IsTexture ? readTexture : readPixel)(B, Coordinates);
  return true;
}

bool defineImageQuery(BodyBuilder &B) {
  if (!imageOf(B))
    return false;
  if (const QueryRow *Row = B.rowIn(Queries); Row && B.has(Row->Shape)) {
    B.CreateRet(query(B, *Row));
    return true;
  }
  if (B.name() != "get_image_dim" || !B.has("n:P"))
    return false;
  // A fourth lane is 0.
  SmallVector<Value *> Sizes(laneCount(B.resultType()), B.getInt32(0));
  for (auto [Size, Row] : zip(Sizes, ArrayRef(Queries).take_front(3)))
    Size = query(B, Row);
  B.CreateRet(B.join(Sizes));
  return true;
}

bool defineSampler(BodyBuilder &B) {
  if (B.name() != "__translate_sampler_initializer" || !B.has("P:N"))
    return false;
  B.CreateRet(B.CreateIntToPtr(B.CreateZExt(B.argument(0), B.getInt64Ty()), B.resultType()));
  return true;
}

} // namespace gpurace::frontend::opencl
