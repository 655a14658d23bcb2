; Case CHECK --entry=kernel
; Case UNCHECKED --entry=kernel --unchecked
; Case GOTO --entry=jumps
; Case BOOST --entry=_ZN5boost4math1fEv

@_ZTIi = external constant ptr

; CHECK: c"int\00"
; CHECK: outside:
; CHECK-NEXT: call void @ingot_failure(i32 0, ptr null, i64 %index, i64 8)
; CHECK: throws:
; CHECK-NEXT: call void @ingot_failure(i32 2,
; CHECK-NEXT: unreachable
; UNCHECKED: outside:
; UNCHECKED-NEXT: unreachable
define void @kernel(ptr %block, i64 %index, i1 %bad) {
  br i1 %bad, label %outside, label %throws
outside:
  call void @ingot_fail_bounds(i64 %index, i64 8)
  unreachable
throws:
  %thrown = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %thrown, ptr @_ZTIi, ptr null)
  unreachable
}

; GOTO: c"it uses a computed goto
; GOTO: call void @ingot_refuse(
; GOTO-NOT: indirectbr
define void @jumps(ptr %block) {
  %label = load ptr, ptr %block
  indirectbr ptr %label, [label %there]
there:
  ret void
}

; BOOST: define void @_ZN5boost4math1fEv(
; BOOST-NEXT: store i32 0, ptr %state
; BOOST-NEXT: call void @ingot_failure(i32 2, ptr %why, {{.*}} [[THROWN:#[0-9]+]]
; BOOST: attributes [[THROWN]] = {{.*}} "ingot.thrown"="std::domain_error"
define void @_ZN5boost4math1fEv(ptr %state, ptr %why) {
  call void @llvm.x86.sse.stmxcsr(ptr %state)
  call void @_ZN5boost4math8policies6detail11raise_errorISt12domain_erroreEEvPKcS6_(ptr null, ptr %why)
  ret void
}

declare void @_ZN5boost4math8policies6detail11raise_errorISt12domain_erroreEEvPKcS6_(ptr, ptr)
declare void @ingot_fail_bounds(i64, i64)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
