; Each instruction is marked with its primitive, from which the back end learns what a kernel uses.

; CHECK: asm sideeffect "cp.async.cg.shared.global{{.*}} #[[COPY:[0-9]+]]
; CHECK: asm sideeffect "cp.async.commit_group;"
; CHECK: asm sideeffect "cp.async.wait_group 1;"
; CHECK: asm sideeffect "mbarrier.init
; CHECK: asm sideeffect "mbarrier.arrive.expect_tx
; CHECK: asm sideeffect "{{.*}}mbarrier.try_wait
; CHECK: asm sideeffect "{{.*}}mapa.shared::cluster
; CHECK: asm sideeffect "cp.async.bulk.tensor{{.*}}::bytes [$0]
; CHECK: asm sideeffect "cp.async.bulk.tensor{{.*}}::bytes.multicast::cluster
; CHECK: asm sideeffect "cp.async.bulk.tensor.3d.global.shared::cta{{.*}}commit_group;"
; CHECK: asm sideeffect "cp.async.bulk.wait_group.read 1;"
; CHECK: asm sideeffect "{{.*}}barrier.cluster.wait;"
; CHECK: asm sideeffect "griddepcontrol.wait;
; CHECK: attributes #[[COPY]] = {{.*}}"ingot_copy_async"
define void @kernel(ptr %block, ptr %panel, ptr %from, ptr %signal) {
  call void @ingot_copy_async(ptr %panel, ptr %from, i32 16)
  call void @ingot_copy_commit()
  call void @ingot_copy_wait(i32 1)
  call void @ingot_signal_reset(ptr %signal, i32 1)
  call void @ingot_signal_arrive(ptr %signal, i32 128)
  call void @ingot_signal_wait(ptr %signal, i32 0)
  call void @ingot_signal_arrive_in(ptr %signal, i32 1)
  call void @ingot_copy_chunk(ptr %panel, ptr %from, ptr %block, i32 0, i32 0, i32 0, ptr %signal, i1 false)
  call void @ingot_copy_chunk(ptr %panel, ptr %from, ptr %block, i32 0, i32 0, i32 0, ptr %signal, i1 true)
  call void @ingot_store_chunk(ptr %from, ptr %panel, ptr %block, i32 0, i32 0, i32 0)
  call void @ingot_store_wait(i32 1)
  call void @ingot_pair_barrier()
  call void @ingot_follow_launch()
  ret void
}

declare void @ingot_copy_async(ptr, ptr, i32)
declare void @ingot_copy_commit()
declare void @ingot_copy_wait(i32)
declare void @ingot_signal_reset(ptr, i32)
declare void @ingot_signal_arrive(ptr, i32)
declare void @ingot_signal_wait(ptr, i32)
declare void @ingot_signal_arrive_in(ptr, i32)
declare void @ingot_copy_chunk(ptr, ptr, ptr, i32, i32, i32, ptr, i1)
declare void @ingot_store_chunk(ptr, ptr, ptr, i32, i32, i32)
declare void @ingot_store_wait(i32)
declare void @ingot_pair_barrier()
declare void @ingot_follow_launch()
