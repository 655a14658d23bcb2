#pragma once

namespace ingot::test {

/// Kernels for one group, written in the ways that compilers and people write them.
inline constexpr const char* sample_ptx = R"(
.version 7.8
.target sm_70
.address_size 64
.file 1 "not an .entry // nor a comment"

.extern .shared .align 16 .b8 dynamic[];
.global .u32 calls;

// .entry in_a_comment(.param .u32 n) {}
/* .entry in_another(.param .u32 n) {} */

// x[i] *= factor, for i below count.
.visible .entry scale(.param .u64 x, .param .f32 factor, .param .u64 count) {
  .reg .pred %p; .reg .b32 %r; .reg .f32 %f<2>; .reg .b64 %rd<2>;
  mov.u32 %r, %tid.x;
  cvt.u64.u32 %rd1, %r;
  ld.param.u64 %rd0, [count];
  setp.ge.u64 %p, %rd1, %rd0;
  @%p bra done;
  ld.param.u64 %rd0, [x];
  cvta.to.global.u64 %rd0, %rd0;
  mad.wide.u32 %rd0, %r, 4, %rd0;
  ld.param.f32 %f0, [factor];
  { ld.global.f32 %f1, [%rd0]; }
  mul.f32 %f1, %f1, %f0;
  st.global.f32 [%rd0], %f1;
done:
  ret;
}

// Stores each of its other parameters in a 64-bit word of out.
.visible .entry echo(.param .u64 .ptr .global .align 8 out, .param .u8 byte, .param .s16 small,
                     .param .u64 large, .param .f64 real, .param .b32 bits) {
  .reg .b64 %out, %value;
  ld.param.u64 %out, [out];
  ld.param.u8 %value, [byte];    st.global.u64 [%out], %value;
  ld.param.s16 %value, [small];  st.global.u64 [%out+8], %value;
  ld.param.u64 %value, [large];  st.global.u64 [%out+16], %value;
  ld.param.b64 %value, [real];   st.global.u64 [%out+24], %value;
  ld.param.u32 %value, [bits];   st.global.u64 [%out+32], %value;
  ret;
}

// void put(Nothing, Put p) { *p.to = p.value; }
.visible .entry _Z3put7Nothing3Put(.param .align 1 .b8 nothing[1], .param .align 8 .b8 p[16]) {
  .reg .b64 %to; .reg .b32 %value;
  ld.param.u64 %to, [p];
  ld.param.u32 %value, [p+8];
  st.u32 [%to], %value;
  ret;
}

// out[i] = the size of the dynamic memory + 31 - i, by way of both kinds of shared memory.
.visible .entry mirror(.param .u64 out) .reqntid 32, 1, 1 {
  .shared .align 16 .b8 fixed[128];
  .reg .b32 %i, %at, %a, %b; .reg .b64 %out;
  mov.u32 %i, %tid.x;
  mov.u32 %at, dynamic;  mad.lo.u32 %at, %i, 4, %at;  st.shared.u32 [%at], %i;
  mov.u32 %a, %dynamic_smem_size;
  mov.u32 %at, fixed;    mad.lo.u32 %at, %i, 4, %at;  st.shared.u32 [%at], %a;
  bar.sync 0;
  sub.u32 %b, 31, %i;
  mov.u32 %at, fixed;    mad.lo.u32 %at, %b, 4, %at;  ld.shared.u32 %a, [%at];
  mov.u32 %at, dynamic;  mad.lo.u32 %at, %b, 4, %at;  ld.shared.u32 %b, [%at];
  add.u32 %a, %a, %b;
  ld.param.u64 %out, [out];
  mad.wide.u32 %out, %i, 4, %out;
  st.u32 [%out], %a;
  ret;
}

.visible .entry f .maxntid 64 {
  red.global.add.u32 [calls], 1;
  ret;
}

// void count(int* out) { *out = calls; }, and an overload.
.visible .entry _Z5countPi(.param .u64 out) {
  .reg .b64 %out; .reg .b32 %n;
  ld.param.u64 %out, [out];
  ld.global.u32 %n, [calls];
  st.u32 [%out], %n;
  ret;
}
.visible .entry _Z5countv() { ret; }
)";

}  // namespace ingot::test
