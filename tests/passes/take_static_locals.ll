; The initialiser gives way to a failure, which says why a launch could not run it.

@ingot.host.0.0 = external global i32, !ingot.symbol !{!"_ZZ1fvE1x"}
@ingot.host.0.1 = external global i64, !ingot.symbol !{!"_ZGVZ1fvE1x"}, !ingot.initializer !{i32 2}

; CHECK: c"the static local 'x' has no value yet, and its initialiser calls rand.
; CHECK: load i8, ptr @ingot.host.0.1
; CHECK: unset:
; CHECK-NEXT: call void @ingot_failure
; CHECK-NOT: @rand
define i32 @kernel(ptr %block) {
  %guard = load atomic i8, ptr @ingot.host.0.1 acquire, align 8
  %first = icmp eq i8 %guard, 0
  br i1 %first, label %unset, label %set
unset:
  %value = call i32 @rand()
  store i32 %value, ptr @ingot.host.0.0
  br label %set
set:
  %x = load i32, ptr @ingot.host.0.0
  ret i32 %x
}

declare i32 @rand()
