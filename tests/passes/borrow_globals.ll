; A host variable that is written becomes a reference in the block. One that is read stays.

@ingot.host.0.0 = external global i64, align 8, !ingot.fields !0, !ingot.symbol !{!"limit"}
@ingot.host.0.1 = external global i64, align 8, !ingot.fields !0, !ingot.symbol !{!"result"}

; CHECK: [[SLOT:%[0-9]+]] = getelementptr inbounds i8, ptr %block, i64 8
; CHECK: [[ADDRESS:%[0-9]+]] = load ptr, ptr [[SLOT]]
; CHECK: load i64, ptr @ingot.host.0.0
; CHECK: store i64 %limit, ptr [[ADDRESS]]
; CHECK: global at 8
define void @kernel(ptr %block) !ingot.fields !0 {
  %limit = load i64, ptr @ingot.host.0.0
  store i64 %limit, ptr @ingot.host.0.1
  ret void
}

!0 = !{[1 x i64] [i64 8]}
