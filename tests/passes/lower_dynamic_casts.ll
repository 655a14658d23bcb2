; Case CHECK --host-code=_ZTV1C+32

; C has the public bases A, at 0, and B, at 16. A cast from its B to A moves back.

; CHECK: call ptr @ingot_host_code(i64 0)
; CHECK: getelementptr i8, ptr %object, i64 -16
; CHECK: call ptr @ingot_own_table(
; CHECK-NOT: call ptr @__dynamic_cast
define ptr @kernel(ptr %object) {
  %cast = call ptr @__dynamic_cast(ptr %object, ptr @_ZTI1B, ptr @_ZTI1A, i64 -2)
  ret ptr %cast
}

@_ZTV1C = constant [4 x ptr] [ptr null, ptr @_ZTI1C, ptr inttoptr (i64 -16 to ptr), ptr @_ZTI1C]
@_ZTI1A = constant { ptr, ptr } { ptr null, ptr @a }
@_ZTI1B = constant { ptr, ptr } { ptr null, ptr @b }
@_ZTI1C = constant { ptr, ptr, i32, i32, ptr, i64, ptr, i64 }
  { ptr null, ptr @c, i32 0, i32 2, ptr @_ZTI1A, i64 2, ptr @_ZTI1B, i64 4098 }
@a = constant [3 x i8] c"1A\00"
@b = constant [3 x i8] c"1B\00"
@c = constant [3 x i8] c"1C\00"

declare ptr @__dynamic_cast(ptr, ptr, ptr, i64)
