#include "test/unit/frontend/Compiled.h"

#include <gtest/gtest.h>

namespace gpurace::frontend {
namespace {

struct Example {
  const char *Name, *Host, *Launches;
};
void PrintTo(const Example &Next, std::ostream *Out) { *Out << Next.Name; }

constexpr const char *Kernels = R"(
#include <algorithm>
#include <functional>
#include <vector>
struct Pair { float *in, *out; int n; };
__global__ void k(int n) {}
__global__ void other(int n) {}
__global__ void copy(float *in, float *out) {}
__global__ void pair(Pair p) {}
int unknown();
void change(int *);
static float *buffer() { float *p; cudaMalloc(&p, 4096); return p; }
)";

constexpr Example Examples[] = {
    {"EntryParametersAreFree", "void f(int n) { k<<<(n + 127) / 128, 128>>>(n); }",
     "k<<<(n + 127) / 128, 128>>>(n)"},
    {"BodilessCallsAreOpaque", "void f() { k<<<unknown(), 32>>>(7); }", "k<<<?, 32>>>(7)"},
    {"Dim3Fields",
     "void f() { dim3 b; b.x = 8; b.y = b.x / 2; dim3 g = b; g.z++; k<<<g, b>>>(0); }",
     "k<<<8,4,2, 8,4>>>(0)"},
    {"CallersOfAStaticWrapper",
     "static void w(int t) { k<<<1, t>>>(t); } void f() { w(32); w(64); w(32); }",
     "k<<<1, 32>>>(32)\nk<<<1, 64>>>(64)"},
    {"ExportedWrapperHasOtherCallers", "void w(int t) { k<<<1, t>>>(0); } void f() { w(32); }",
     "k<<<1, 32>>>(0)\nk<<<1, t>>>(0)"},
    {"ProgramHasNoOtherCallers", "void w(int t) { k<<<1, t>>>(0); } int main() { w(32); }",
     "k<<<1, 32>>>(0)"},
    {"InputIsFree",
     "int main(int, char **v) { int n = 5; scanf(\"%d\", &n); k<<<atoi(v[1]), 1>>>(n); }",
     "k<<<atoi(v[1]), 1>>>(n)"},
    {"OneLaunchCoversAnother",
     "void f(int n) { if (n > 9) k<<<n, 1>>>(0); } void g(int m) { k<<<m, 1>>>(0); }",
     "k<<<n, 1>>>(0)"},
    {"ArrayLeavesItsNeighbours",
     "void f(int i) { struct { int a[99], t; } s; s.t = 8; s.a[5] = 2; s.a[i] = 1; k<<<s.a[5], "
     "s.t>>>(0); }",
     "k<<<?, 8>>>(0)"},
    {"BranchesSplitTheBlock",
     "void f(int n) { int t = 64; if (n > 99) t = 256; k<<<n / t, t>>>(n); }",
     "k<<<n / 256, 256>>>(n) if 99 < n\nk<<<n / 64, 64>>>(n) if n <= 99"},
    {"SwitchFixesItsValue",
     "void f(int t) { switch (t) { case 32: case 64: k<<<1, t>>>(t); break; default: other<<<1, "
     "1>>>(0); } }",
     "k<<<1, 32>>>(32)\nk<<<1, 64>>>(64)\nother<<<1, 1>>>(0)"},
    {"ChecksAreFacts",
     "#define NEED(c) do { if (!(c)) abort(); } while (0)\n"
     "void f(int n, int m) { assert(n % 4 == 0); NEED(m > 3); if (n > 99) return; k<<<1, 1>>>(n); "
     "}",
     "k<<<1, 1>>>(n) if (n % 4) == 0 if n <= 99"},
    {"CommentsAreFacts", "void f(int n) {\n// gpurace: assume n > 2\nk<<<1, 1>>>(n); }",
     "k<<<1, 1>>>(n) if 2 < n"},
    {"UnfollowedCheckStays", "bool ok(int); void f(int n) { if (ok(n)) k<<<1, 1>>>(n); }",
     "k<<<1, 1>>>(?) if ?"},
    {"UnfollowedCheckSparesOtherValues",
     "bool ok(int); void f(int n, int m) { if (ok(n)) k<<<m, 1>>>(n); }", "k<<<m, 1>>>(?) if ?"},
    {"CheckOfALoopsResultStays",
     "void f(int n) { int m = n; while (m > 9) m = m / 3 + 1; if (m == 4) k<<<1, 1>>>(n); }",
     "k<<<1, 1>>>(?) if ? == 4"},
    {"OddPartOfOneIsAPowerOfTwo",
     "void f(unsigned n) { unsigned m = n; while (m % 2 == 0) m /= 2; assert(m == 1 && n < 5); "
     "k<<<1, n>>>(0); }",
     "k<<<1, 1>>>(0)\nk<<<1, 2>>>(0)\nk<<<1, 4>>>(0)"},
    {"FreeArmCoversAnUnfollowedChoice",
     "void f(int n, int m) { int u = unknown(); k<<<1, 1>>>(u < 0 ? n : m); }", "k<<<1, 1>>>(n)"},
    {"CallbackChangesAGlobalEachTime",
     "static int t; static int cmp(const void *, const void *) { return t = 8; } int main() { "
     "qsort(0, 2, 1, cmp); t = 32; qsort(0, 2, 1, cmp); k<<<1, t>>>(0); }",
     "k<<<1, ?>>>(0)"},
    {"ContradictoryPathIsDropped",
     "void f(int n) { if (n == 1 && n > 5) k<<<1, 1>>>(0); else k<<<2, 2>>>(0); }",
     "k<<<2, 2>>>(0)"},
    {"OutParameters",
     "static void pick(int &b, int *t) { b = 3; *t = 96; } void f() { int b, t; pick(b, &t); "
     "k<<<b, t>>>(0); }",
     "k<<<3, 96>>>(0)"},
    {"UnknownCodeChangesWhatItGets", "void f() { int t = 32, g = 2; change(&t); k<<<g, t>>>(0); }",
     "k<<<2, ?>>>(0)"},
    {"UnknownCodeKeepsPointers",
     "void f() { int t; change(&t); t = 32; unknown(); k<<<1, t>>>(0); }", "k<<<1, ?>>>(0)"},
    {"GlobalsStartAtTheirInitialiser",
     "int t = 64; int main() { k<<<1, t>>>(0); t = 8; k<<<1, t>>>(0); }",
     "k<<<1, 64>>>(0)\nk<<<1, 8>>>(0)"},
    {"AnotherEntryMayHaveSetAGlobal",
     "static int t = 64, g = 2; void set() { t = 8; } void f() { k<<<g, t>>>(0); }",
     "k<<<2, ?>>>(0)"},
    {"StaticLocalsRemember", "void f() { static int t = 32; k<<<1, t>>>(0); t *= 2; }",
     "k<<<1, ?>>>(0)"},
    {"ArrayOfSizes", "void f() { int s[] = {32, 64}; for (int t : s) k<<<1, t>>>(0); }",
     "k<<<1, 32>>>(0)\nk<<<1, 64>>>(0)"},
    {"VectorOfSizes",
     "void f() { std::vector<int> s = {32}; s.push_back(64); for (int t : s) k<<<s.size(), "
     "t>>>(0); }",
     "k<<<2, 32>>>(0)\nk<<<2, 64>>>(0)"},
    {"TableOfKernels",
     "struct Row { void (*run)(int); int t; }; static const Row rows[] = {{k, 32}, {other, 64}};"
     "void f(int i) { rows[i].run<<<1, rows[i].t>>>(0); }",
     "k<<<1, 32>>>(0)\nother<<<1, 64>>>(0)"},
    {"LongLoopHasACounter", "void f(int n) { for (int i = 0; i < n; i += 2) k<<<1, 1>>>(i); }",
     "k<<<1, 1>>>(round * 2) if (round * 2) < n"},
    {"LoopCarriesAChange",
     "void f(int n) { int t = 32; for (int i = 0; i < n; ++i) { k<<<1, t>>>(0); t = unknown(); } }",
     "k<<<1, ?>>>(0)"},
    {"LoopCarriesAChangeThroughAPointer",
     "static void grow(dim3 *b) { b->x = b->x * 3; } void f() { dim3 b(2); while (unknown()) { "
     "k<<<1, b>>>(0); grow(&b); } }",
     "k<<<1, ?>>>(0)"},
    {"DoublingUpToALimit",
     "void f(int n) { int t = 32; while (t < n && t < 64) t *= 2; k<<<1, t>>>(n); }",
     "k<<<1, 32>>>(n) if n <= 32\nk<<<1, 64>>>(n) if 32 < n"},
    {"ShrinkingPasses",
     "void f() { for (int n = 5000; n > 1; n = (n + 255) / 256) k<<<(n + 255) / 256, 256>>>(n); }",
     "k<<<1, 256>>>(20)\nk<<<20, 256>>>(5000)"},
    {"UnsignedWraps",
     "void f() { unsigned u = 0; unsigned char c = 300; k<<<(u - 1) >> 28, c>>>(0); }",
     "k<<<15, 44>>>(0)"},
    {"RoundedQuotient", "void f() { k<<<ceil(1000 / 256.0), std::min(2000, 256)>>>(0); }",
     "k<<<4, 256>>>(0)"},
    {"OneBufferTwice",
     "void f() { float *p = buffer(); copy<<<1, 1>>>(p, p + 8); copy<<<2, 1>>>(p, buffer()); }",
     "copy<<<1, 1>>>(1, 1) #1=#0+32\ncopy<<<2, 1>>>(1, 1)"},
    {"OneBufferOnOnePath",
     "void f(bool same) { float *p = buffer(); copy<<<1, 1>>>(p, same ? p : buffer()); }",
     "copy<<<1, 1>>>(1, 1)\ncopy<<<1, 1>>>(1, 1) #1=#0+0"},
    {"OneBufferInAStruct", "void f() { float *p = buffer(); pair<<<1, 1>>>({p, p, 9}); }",
     "pair<<<1, 1>>>(1, 1, 9) #0.8=#0.0+0"},
    {"OneVectorTwice", "void f(std::vector<float> &v) { copy<<<1, 1>>>(v.data(), &v[1]); }",
     "copy<<<1, 1>>>(v.data(), v.data()) #1=#0+4"},
    {"DeviceVariable",
     "__device__ float grid[9]; void f() { float *p; cudaGetSymbolAddress((void **)&p, grid); "
     "copy<<<1, 1>>>(p, 0); }",
     "copy<<<1, 1>>>(1, 0) #0=grid+0"},
    {"SwappedBuffersStayApart",
     "void f(int n) { float *a = buffer(), *b = buffer(); for (int i = 0; i < n; ++i) { copy<<<1, "
     "1>>>(a, b); std::swap(a, b); } }",
     "copy<<<1, 1>>>(1, 1)"},
    {"BuffersMeetInALaterRound",
     "void f(int n) { float *a = buffer(), *b = buffer(); for (int i = 0; i < n; ++i) { copy<<<1, "
     "1>>>(a, b); a = b; } }",
     "copy<<<1, 1>>>(1, 1)\ncopy<<<1, 1>>>(1, 1) #1=#0+0"},
    {"LaunchKernel",
     "void f(int n) { void *a[] = {&n}; cudaLaunchCooperativeKernel((void *)k, 4, dim3(8, 8), a); "
     "}",
     "k<<<4, 8,8>>>(n)"},
    {"LaunchKernelEx",
     "void f(short n) { cudaLaunchAttribute a[1]; a[0].id = cudaLaunchAttributeClusterDimension; "
     "a[0].val.clusterDim = {2, 1, 1};"
     "cudaLaunchConfig_t c = {}; c.gridDim = 4; c.blockDim = 32; c.attrs = a; c.numAttrs = 1; "
     "cudaLaunchKernelEx(&c, k, n); }",
     "k<<<4, 32>>>(n) cluster 2, 1, 1"},
    {"GraphNode",
     "void f(cudaGraph_t g, int n) { void *a[] = {&n}; cudaKernelNodeParams p = {(void *)k, 2, 64, "
     "0, a};"
     "cudaGraphNode_t node; cudaGraphAddKernelNode(&node, g, 0, 0, &p); }",
     "k<<<2, 64>>>(n)"},
    {"Lambdas",
     "static void time(std::function<void()> run) { run(); }"
     "void f() { int t = 32; auto copied = [=] { k<<<1, t>>>(0); }; t = 64; time([&] { copied(); "
     "k<<<2, t>>>(0); }); }",
     "k<<<1, 32>>>(0)\nk<<<2, 64>>>(0)"},
    {"Methods",
     "struct S { int t; S(int w) : t(w * 32) {} void run() { k<<<1, t>>>(0); } ~S() { other<<<1, "
     "t>>>(0); } };"
     "int main() { S s(3); s.run(); }",
     "k<<<1, 96>>>(0)\nother<<<1, 96>>>(0)"},
    {"KernelGivenAway", "void give(void (*)(int)); void f() { k<<<1, 1>>>(0); give(k); }",
     "k<<<1, 1>>>(0)\nk<<<?,?,?, ?,?,?>>>(?)"},
    {"KernelOnlyInspected",
     "void f() { cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 9); k<<<1, "
     "1>>>(0); }",
     "k<<<1, 1>>>(0)"},
    {"WrapperGivenAway",
     "static void w(int t) { k<<<1, t>>>(0); } void (*get())(int) { w(8); return w; }",
     "k<<<1, 8>>>(0)\nk<<<1, t>>>(0)"},
    {"Recursion",
     "static void r(int t) { k<<<1, t>>>(0); if (t > 1) r(t / 2); } void f() { r(8); }",
     "k<<<1, (? / 2) / 2>>>(0) if 1 < ? if 1 < (? / 2)\nk<<<1, 2>>>(0)\nk<<<1, 4>>>(0)\nk<<<1, "
     "8>>>(0)\nk<<<1, ? / 2>>>(0) if 1 < ?\nk<<<1, ?>>>(0)"},
    {"VirtualCall",
     "struct B { virtual void run(int t) { k<<<1, t>>>(0); } }; struct D : B { void run(int t) { "
     "other<<<1, t>>>(0); } };"
     "int main() { B *b = new D; b->run(8); }",
     "k<<<1, ?>>>(0)\nother<<<1, 8>>>(0)"},
    {"BackwardGoto", "void f() { int t = 1; again: k<<<1, t>>>(0); if (++t < 9) goto again; }",
     "k<<<1, 1>>>(0)\nk<<<1, 2>>>(0)\nk<<<1, 3>>>(0)\nk<<<1, 4>>>(0)\nk<<<1, 5>>>(0)\nk<<<1, "
     "6>>>(0)\nk<<<1, 7>>>(0)\nk<<<1, 8>>>(0)"},
    {"ForwardGoto", "void f(int n) { if (n < 2) goto end; k<<<1, 1>>>(n); end:; }",
     "k<<<1, 1>>>(n) if 2 <= n"},
    {"Handler",
     "void f() { int t = 1; try { t = 2; unknown(); t = 3; } catch (...) { k<<<1, t>>>(0); } }",
     "k<<<1, 2>>>(0)"},
    {"DeadLaunch", "static void w(int t) { if (t == 64) k<<<1, t>>>(0); } void f() { w(32); }",
     "k<<<1, 64>>>(0)"},
    {"FromTheDevice", "__global__ void parent(int n) { k<<<2, 32>>>(n); }", "k<<<2, 32>>>(?) lost"},
    {"HostSeesItsOwnMacros",
     "#if __CUDA_ARCH__ >= 700\n#define NEW\n#endif\n#ifdef NEW\n#define T 64\n#else\n"
     "#define T 32\n#endif\nvoid f() { k<<<1, T>>>(0); }",
     "k<<<1, 32>>>(0)"},
    {"HostSeesItsOwnBranch",
     "__device__ float grid[9]; void f() { k<<<1, 1>>>(0);\n#ifndef __CUDA_ARCH__\nfloat *p; "
     "cudaGetSymbolAddress((void **)&p, grid); copy<<<1, 1>>>(p, 0);\n#endif\n}",
     "copy<<<1, 1>>>(1, 0) #0=grid+0\nk<<<1, 1>>>(0)"},
    {"HostSeesItsOwnTarget",
     "#include <nv/target>\n__host__ __device__ int size() { NV_IF_ELSE_TARGET(NV_IS_HOST, "
     "(return 32;), (return 64;)) } void f() { k<<<1, size()>>>(0); }",
     "k<<<1, 32>>>(0)"},
    {"GetterGivesOneBufferTwice",
     "struct B { float *get() const; }; void f(B &b) { copy<<<1, 1>>>(b.get(), b.get()); }",
     "copy<<<1, 1>>>(?, ?) #0~#1"},
    {"HandleGivesWhatItHolds",
     "struct B { float *p; float *get() const; }; void f() { B b{buffer()}; float *p = b.p; "
     "copy<<<1, 1>>>(p, b.get()); }",
     "copy<<<1, 1>>>(1, ?) #0~#1"},
    {"AllocatorGivesNewBuffers",
     "struct Pool { float *take(int); }; void f(Pool &p) { copy<<<1, 1>>>(p.take(8), p.take(8)); }",
     "copy<<<1, 1>>>(?, ?)"},
    {"UnknownCodeGivesAPart",
     "float *skip(float *); void f() { float *p = buffer(); copy<<<1, 1>>>(p, skip(p)); }",
     "copy<<<1, 1>>>(1, ?) #0~#1"},
    {"ForgottenPointersMayStillMeet",
     "void touch(Pair *); void f() { float *b = buffer(); Pair p{b, b}, q{b, buffer()}; touch(&p); "
     "touch(&q); copy<<<1, 1>>>(p.in, p.out); copy<<<2, 1>>>(q.in, q.out); }",
     "copy<<<1, 1>>>(?, ?) #0~#1\ncopy<<<2, 1>>>(?, ?) #0~#1"},
    {"OneEntryOfAMap",
     "#include <map>\nvoid f(std::map<int, float *> &m) { copy<<<1, 1>>>(m[0], m[0]); copy<<<2, "
     "1>>>(m[1], m[2]); }",
     "copy<<<1, 1>>>(?, ?) #0~#1\ncopy<<<2, 1>>>(?, ?) #0~#1"},
    {"SmartPointer",
     "#include <memory>\nvoid f() { float *p = buffer(); std::unique_ptr<float> u(p); copy<<<1, "
     "1>>>(u.get(), p); }",
     "copy<<<1, 1>>>(1, 1) #1=#0+0"},
    {"VectorOfCopies",
     "void f() { std::vector<float *> v(2, buffer()); copy<<<1, 1>>>(v[0], v[1]); }",
     "copy<<<1, 1>>>(1, 1) #1=#0+0"},
    {"PointerThroughAnInteger",
     "void f() { float *p = buffer(); copy<<<1, 1>>>(p, (float *)((size_t)p + 4)); copy<<<2, "
     "1>>>(p, (float *)(((size_t)p + 15) & ~15)); }",
     "copy<<<1, 1>>>(1, 1) #1=#0+4\ncopy<<<2, 1>>>(1, 1) #1=#0+? + 15"},
    {"NewBuffersMeetInALaterRound",
     "void f(int n) { float *a = buffer(), *b = buffer(); for (int i = 0; i < n; ++i) { copy<<<1, "
     "1>>>(a, b); b = a = buffer(); } }",
     "copy<<<1, 1>>>(?, ?) #0~#1"},
    {"PointerInADeviceVariable",
     "__device__ float *held; __global__ void use(float *p) { *p = *held; } void f() { float *p = "
     "buffer(); cudaMemcpyToSymbol(held, &p, 8); use<<<1, 1>>>(p); }",
     "use<<<1, 1>>>(1) held=#0+0"},
    {"PointersInDeviceMemory",
     "__global__ void use(Pair *p) {} void f() { float *b = buffer(); Pair h{b, b + 1}, *d; "
     "cudaMalloc(&d, 24); cudaMemcpy(d, &h, sizeof h, cudaMemcpyHostToDevice); use<<<1, 1>>>(d); }",
     "use<<<1, 1>>>(1) #0.8=#0.0+4 #0[16]=0"},
    {"KernelWritesThroughACopiedPointer",
     "__global__ void use(int **) {} void f() { int *t, **d; cudaMallocManaged(&t, 4); "
     "cudaMalloc(&d, 8); cudaMemcpy(d, &t, 8, cudaMemcpyHostToDevice); *t = 32; "
     "use<<<1, 1>>>(d); k<<<1, *t>>>(0); }",
     "k<<<1, ?>>>(0)\nuse<<<1, 1>>>(1) #0.0[0]=32"},
    {"VectorKeepsItsElements",
     "void f() { std::vector<int> v = {32}; int *p = v.data(); v.resize(1); v[0] = 32; *p = 64; "
     "k<<<1, v[0]>>>(0); }",
     "k<<<1, 64>>>(0)"},
    {"MaximumIsAReference",
     "void f() { int t = 32, u = 16; const int &r = std::max(t, u); t = 64; k<<<1, r>>>(0); }",
     "k<<<1, 64>>>(0)"},
    {"MutableField",
     "struct M { mutable int t; void set() const; }; void f() { M m{32}; m.set(); k<<<1, "
     "m.t>>>(0); }",
     "k<<<1, ?>>>(0)"},
    {"LibraryCallsAConstructor",
     "struct C { C(int t) { k<<<1, t>>>(0); } }; void f() { C c(32); std::vector<C> v; "
     "v.emplace_back(64); }",
     "k<<<1, 32>>>(0)\nk<<<1, 64>>>(0)"},
    {"LibraryCallsAnOperator",
     "struct C { int t; bool operator<(C) const { k<<<1, t>>>(0); return true; } }; void f(C *v) { "
     "C c{32}; c < c; std::sort(v, v + 2); }",
     "k<<<1, 32>>>(0)\nk<<<1, t>>>(0)"},
    {"DestructorsOfMembersAndTemporaries",
     "struct D { int *p; ~D() { *p = 64; } }; struct W { D d; }; void f() { int t = 32, u = 32; { "
     "W w{{&t}}; } k<<<1, t>>>(0); D{&u}; k<<<2, u>>>(0); }",
     "k<<<1, 64>>>(0)\nk<<<2, 64>>>(0)"},
    {"ReturnEndsALoop",
     "void f(int n) { for (int i = 0; i < n; ++i) { if (i == 2) return; k<<<1, i > 2 ? 64 : "
     "32>>>(0); } }",
     "k<<<1, 32>>>(0)"},
    {"ReturnEndsAnEndlessHalving",
     "void f(int n) { int c = 0; for (int s = n; s >= 0; s /= 2) { k<<<1, c > 70 ? 64 : 32>>>(0); "
     "if (c++ > 100) return; } }",
     "k<<<1, 32>>>(0)\nk<<<1, 64>>>(0)"},
    {"UnsignedRemainder", "void f(int n) { unsigned u = n; if (n == -1) k<<<1, 1>>>(u % 3); }",
     "k<<<1, 1>>>(0)"},
    {"RandomIsNotNegative", "int main(int c, char **) { k<<<1, 1>>>(rand() < 0 || c < 0); }",
     "k<<<1, 1>>>(0)"},
    {"ErrorHidesAWriteThroughAPointer",
     "void f() { int t = 32, g = 2, *p = &t, &r = g; Missing::set(p); r = Missing::n; k<<<g, "
     "t>>>(0); }",
     "k<<<?, ?>>>(0)"},
    {"BestBlockIsWholeWarps",
     "void f() { int g, t; cudaOccupancyMaxPotentialBlockSize(&g, &t, k); k<<<1, t>>>(0); "
     "cudaOccupancyMaxPotentialBlockSize(&g, &t, k, 0, 100); k<<<2, t>>>(0); }",
     "k<<<1, ? * 32>>>(0)\nk<<<2, ?>>>(0)"},
    {"LongChoiceIsHidden",
     "void f(int n, int a, int b) { k<<<1, 1>>>(a * b + 3 * a < b / 7 + 2 ? n * 2 : 5); }",
     "k<<<1, 1>>>(a choice of the host ? (n * 2) : 5)"},
    {"InputCoversADefault",
     "void f(int n) { int m = 5; if (unknown() * unknown() + 3 < unknown() / 7) m = n; k<<<1, "
     "1>>>(m); }",
     "k<<<1, 1>>>(n)"},
    {"LaunchInAnArgument",
     "static int total() { other<<<1, 1>>>(0); return 7; } void f() { k<<<4, 256>>>(total()); }",
     "k<<<4, 256>>>(7)\nother<<<1, 1>>>(0)"},
    {"ErrorHidesAnAssignment", "void f() { int t = 32; Missing m; m.set(t); k<<<1, t>>>(0); }",
     "k<<<1, ?>>>(0)"},
    {"ErrorHidesALaunch", "void f() { k<<<1, 1>>>(0); Missing m; k<<<m.grid, 8>>>(0); }",
     "k<<<1, 1>>>(0)\nk<<<?,?,?, ?,?,?>>>(?)"},
};

class Launches : public testing::TestWithParam<Example> {};

TEST_P(Launches, AreRead) {
  CompiledFile File = compileText(std::string(Kernels) + GetParam().Host);
  if (!std::string_view(GetParam().Name).starts_with("Error"))
    EXPECT_EQ(diagnosticsOf(File), "");
  EXPECT_EQ(launchesOf(File), GetParam().Launches);
}

INSTANTIATE_TEST_SUITE_P(Host, Launches, testing::ValuesIn(Examples),
                         testing::PrintToStringParamName());

} // namespace
} // namespace gpurace::frontend
