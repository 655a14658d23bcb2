; A variable whose address is passed on stays.

; CHECK-NOT: %lanes = alloca
; CHECK: %passed = alloca
; CHECK: join:
; CHECK-NEXT: [[LANES:%.*]] = phi i8 [ {{0|7}}, %{{.*}} ], [ {{0|7}}, %{{.*}} ]
; CHECK-NEXT: store i8 [[LANES]], ptr %passed
define void @vector(ptr %block, i1 %some) {
  %lanes = alloca i8
  %passed = alloca i8
  store i8 0, ptr %lanes
  br i1 %some, label %then, label %join
then:
  store i8 7, ptr %lanes
  br label %join
join:
  %now = load i8, ptr %lanes
  store i8 %now, ptr %passed
  store ptr %passed, ptr %block
  ret void
}
