; Case CHECK --lanes=8

; An array whose address is passed on cannot be interleaved.
; CHECK: %array = alloca [4 x i32], align 4, !ingot.interleaved
; CHECK: %escapes = alloca [4 x i32], align 4{{$}}
; A fill and a wide copy are taken apart, to match the other accesses.
; CHECK: %mixed = alloca [200 x i32], align 8, !ingot.interleaved
; CHECK: [[LANE:%[0-9]+]] = call i64 @ingot_lane()
; CHECK: mul i64 %{{.*}}, 8
; CHECK: mul i64 [[LANE]], 4
; CHECK: store i32 2, ptr %block
; CHECK-NOT: {{memset|store i64}}
; CHECK: store i32 0,
; CHECK-NOT: {{memset|store i64}}
; CHECK: store i32 5,
; CHECK: store i32 1,
; CHECK: store i32 3,
define void @kernel(ptr %block, i64 %i) {
  %array = alloca [4 x i32]
  %escapes = alloca [4 x i32]
  %mixed = alloca [200 x i32], align 8
  %element = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %element
  store atomic i32 2, ptr %block syncscope("block") monotonic, align 4
  call void @use(ptr %escapes)
  call void @llvm.memset(ptr align 8 %mixed, i8 0, i64 800, i1 false)
  store i64 u0x100000005, ptr %mixed, align 8
  %part = getelementptr i32, ptr %mixed, i64 %i
  store i32 3, ptr %part
  ret void
}

declare void @use(ptr)
