//pass
//--local_size=2 --num_groups=1

// Both work-items write `out[0]` if a built-in has a wrong value.
#define EXPECT(call, value) if ((call) != (value)) out[0] = get_local_id(0)

__kernel void exact_values(__global int *out) {
  EXPECT(abs(INT_MIN), 0x80000000u);
  EXPECT(abs(UINT_MAX), UINT_MAX);
  EXPECT(abs_diff((char)-128, (char)127), 255);
  EXPECT(abs_diff(LONG_MIN, LONG_MAX), ULONG_MAX);

  EXPECT(add_sat(INT_MAX, 1), INT_MAX);
  EXPECT(add_sat(LONG_MIN, -1L), LONG_MIN);
  EXPECT(add_sat(INT_MIN, INT_MAX), -1);
  EXPECT(add_sat((uchar)200, (uchar)100), 255);
  EXPECT(sub_sat(0, INT_MIN), INT_MAX);
  EXPECT(sub_sat(-2L, LONG_MAX), LONG_MIN);
  EXPECT(sub_sat(1u, 2u), 0);

  EXPECT(hadd(UINT_MAX, UINT_MAX), UINT_MAX);
  EXPECT(hadd(-1, 0), -1);
  EXPECT(hadd(LONG_MIN, LONG_MAX), -1);
  EXPECT(rhadd(-1, 0), 0);
  EXPECT(rhadd(ULONG_MAX, ULONG_MAX - 1), ULONG_MAX);

  EXPECT(min(-1, 1), -1);
  EXPECT(min(UINT_MAX, 1u), 1);
  EXPECT(max((uchar)200, (uchar)1), 200);
  EXPECT(clamp(-5, -2, 3), -2);
  EXPECT(clamp((uint2)(0, UINT_MAX), 2u, 3u).y, 3);

  EXPECT(clz(0), 32);
  EXPECT(clz((short)1), 15);
  EXPECT(popcount((char)-1), 8);
  EXPECT(rotate(0x80000001u, 33u), 3);
  EXPECT(rotate((char)1, (char)-1), -128);
  EXPECT(rotate(5L, 0L), 5);
  EXPECT(upsample((char)-1, (uchar)0x80), -128);
  EXPECT(upsample(UINT_MAX, 1u), 0xffffffff00000001UL);

  EXPECT(mul_hi(-1, 1), -1);
  EXPECT(mul_hi(UINT_MAX, UINT_MAX), UINT_MAX - 1);
  EXPECT(mul_hi(LONG_MIN, LONG_MAX), LONG_MIN / 2);
  EXPECT(mul_hi(ULONG_MAX, ULONG_MAX), ULONG_MAX - 1);
  EXPECT(mad_hi(UINT_MAX, UINT_MAX, 3u), 1);
  EXPECT(mad_sat(INT_MAX, 2, INT_MIN), INT_MAX - 1);
  EXPECT(mad_sat(UINT_MAX, UINT_MAX, UINT_MAX), UINT_MAX);
  EXPECT(mad_sat(LONG_MAX, 2L, LONG_MIN), LONG_MAX - 1);
  EXPECT(mad_sat(LONG_MAX, -2L, 0L), LONG_MIN);
  EXPECT(mad_sat(ULONG_MAX, 1UL, 1UL), ULONG_MAX);
  EXPECT(mul24(-0x800000, 2), -0x1000000);
  EXPECT(mad24(0xffffffu, 256u, 255u), UINT_MAX);

  EXPECT(any((int2)(1, 0)), 0);
  EXPECT(all((char3)(-1, -2, -128)), 1);
  EXPECT(select(1, 2, 1), 2);
  EXPECT(select((int2)1, (int2)2, (int2)(1, -1)).x, 1);
  EXPECT(bitselect(0xf0, 0x0f, 0x3c), 0xcc);
  EXPECT(isless(1.0f, 2.0f), 1);
  EXPECT(isless((float2)1, (float2)2).x, -1);
  EXPECT(shuffle((int4)(1, 2, 3, 4), (uint2)(6, 0)).x, 3);
  EXPECT(shuffle2((int2)(1, 2), (int2)(3, 4), (uint2)(7, 0)).x, 4);

  EXPECT(convert_uchar(-1), 255);
  EXPECT(convert_ulong((char)-1), ULONG_MAX);
  EXPECT(convert_long(UINT_MAX), 0xffffffffL);
  EXPECT(convert_uchar_sat(-1), 0);
  EXPECT(convert_char_sat((uchar)128), 127);
  EXPECT(convert_int_sat(LONG_MIN), INT_MIN);
  EXPECT(convert_long_sat(ULONG_MAX), LONG_MAX);
  EXPECT(convert_ushort2_sat((int2)(1, 65536)).y, 65535);
  EXPECT(convert_int(-1.5f), -1);
  EXPECT(convert_int_rte(2.5f), 2);
  EXPECT(convert_int_rtp(2.25f), 3);
  EXPECT(convert_int_rtn(-2.25f), -3);
  EXPECT(convert_int_sat(0x1p31f), INT_MAX);
  EXPECT(convert_uchar_sat(-1.0f), 0);
  EXPECT(convert_int_sat(NAN), 0);
}
