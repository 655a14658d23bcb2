; An initialiser that reads changing variables runs only if every thread is sure to reach it.

@ingot.host.0.0 = external global i64, !ingot.symbol !{!"_ZGVZ1fvE4sure"}, !ingot.initializer !{i32 2}, !ingot.timely !{}
@ingot.host.0.1 = external global i64, !ingot.symbol !{!"_ZGVZ1fvE5maybe"}, !ingot.initializer !{i32 3}, !ingot.timely !{}

; CHECK: initialise f()::sure
; CHECK-NOT: initialise
define void @kernel(ptr %block, i1 %sometimes) {
  %one = load i8, ptr @ingot.host.0.0
  %one_unset = icmp eq i8 %one, 0
  br i1 %one_unset, label %fail, label %next
next:
  br i1 %sometimes, label %rare, label %end
rare:
  %two = load i8, ptr @ingot.host.0.1
  %two_unset = icmp eq i8 %two, 0
  br i1 %two_unset, label %fail, label %end
fail:
  unreachable
end:
  ret void
}
