// On constants, each instruction folds to the value that the PTX ISA defines.
// RUN: print-normalised %s | FileCheck %s

#define SHOW(text, a, b)                                                                           \
  do {                                                                                             \
    int result;                                                                                    \
    asm(text : "=r"(result) : "r"(a), "r"(b));                                                     \
    *out = result;                                                                                 \
  } while (0)

__global__ void instructions(int *out) {
  SHOW("shl.b32 %0, %1, %2;", 1, 32);                // CHECK: store i32 0,
  SHOW("shr.s32 %0, %1, %2;", -8, 100);              // CHECK-NEXT: store i32 -1,
  SHOW("shr.u32 %0, %1, %2;", -8, 28);               // CHECK-NEXT: store i32 15,
  SHOW("mul.hi.s32 %0, %1, %2;", -2, 1 << 30);       // CHECK-NEXT: store i32 -1,
  SHOW("mul.hi.u32 %0, %1, %2;", -2, 4);             // CHECK-NEXT: store i32 3,
  SHOW("mad.lo.s32 %0, %1, %2, -5;", 6, 7);          // CHECK-NEXT: store i32 37,
  SHOW("div.s32 %0, %1, %2;", -7, 2);                // CHECK-NEXT: store i32 -3,
  SHOW("rem.u32 %0, %1, %2;", -1, 10);               // CHECK-NEXT: store i32 5,
  SHOW("min.u32 %0, %1, %2;", -1, 10);               // CHECK-NEXT: store i32 10,
  SHOW("bfe.u32 %0, %1, %2, 8;", 0xabcd, 4);         // CHECK-NEXT: store i32 188,
  SHOW("bfe.u32 %0, %1, %2, 32;", -1, 28);           // CHECK-NEXT: store i32 15,
  SHOW("bfi.b32 %0, %1, %2, 4, 4;", 0x35, 0xfff);    // CHECK-NEXT: store i32 3935,
  SHOW("bfind.u32 %0, %1;", 0, 0);                   // CHECK-NEXT: store i32 -1,
  SHOW("bfind.u32 %0, %1;", 40, 0);                  // CHECK-NEXT: store i32 5,
  SHOW("prmt.b32 %0, %1, %2, 0x1184;", 0x80, 0x12);  // CHECK-NEXT: store i32 65298,
  SHOW("shf.l.wrap.b32 %0, %1, %2, 36;", 3 << 30, 1); // CHECK-NEXT: store i32 28,
  SHOW("shf.r.clamp.b32 %0, %1, %2, 36;", 5, 9);     // CHECK-NEXT: store i32 9,
  SHOW("cvt.s32.s8 %0, %1;", 0x180, 0);              // CHECK-NEXT: store i32 -128,
  SHOW("{ .reg .b16 h<2>; mov.b32 {h0, h1}, %1; mov.b32 %0, {h1, h0}; }", 0x20000,
       0); // CHECK-NEXT: store i32 2,
  SHOW("{ .reg .pred p, q; setp.lt.s32 p|q, %1, %2; mov.u32 %0, 1; @!q mov.u32 %0, 010; }", -1,
       0); // CHECK-NEXT: store i32 8,
  SHOW("{ .reg .u32 t; mov.u32 t, %1; { .reg .u32 t; mov.u32 t, %2; } /* outer */ mov.u32 %0, t; }",
       4, 5); // CHECK-NEXT: store i32 4,
  SHOW("{ .reg .u64 w; mul.wide.u32 w, %1, %2; // both halves\n shr.u64 w, w, 31; "
       "cvt.u32.u64 %0, w; }",
       1 << 31, 6); // CHECK-NEXT: store i32 6,
}

// CHECK-LABEL: kernel library
__global__ void library(int *out) {
  *out = __mul24(0xffffff, 3);            // CHECK: store i32 -3,
  *out = __umul24(0x1000002, 3);          // CHECK-NEXT: store i32 6,
  *out = __ffs(0);                        // CHECK-NEXT: store i32 0,
  *out = __ffsll(1LL << 40);              // CHECK-NEXT: store i32 41,
  *out = __clz(0);                        // CHECK-NEXT: store i32 32,
  *out = __popcll(-1);                    // CHECK-NEXT: store i32 64,
  *out = __brev(1 << 30);                 // CHECK-NEXT: store i32 2,
  *out = __hadd(-3, 0);                   // CHECK-NEXT: store i32 -2,
  *out = __urhadd(-1, 0) >> 31;           // CHECK-NEXT: store i32 1,
  *out = __sad(-2, 5, 1);                 // CHECK-NEXT: store i32 8,
  *out = __byte_perm(0x80, 0x12, 0x1184); // CHECK-NEXT: store i32 32786,
  *out = min(-1, 2) + max(3u, 4u);        // CHECK-NEXT: store i32 3,
  *out = abs(-6);                         // CHECK-NEXT: store i32 6,
}

// CHECK-LABEL: kernel tied
__global__ void tied(int *out) {
  int x = 4;
  asm("add.s32 %0, %0, %1;" : "+r"(x) : "n"(-1));
  *out = x; // CHECK: store i32 3,
}
