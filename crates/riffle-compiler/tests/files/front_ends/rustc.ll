; Unoptimised output of rustc 1.94: an iterator sum behind many small calls, and an `i24` in a signature.
; call: total(u8[200; 50], 50) -> 10000
; call: rotate(0x030201) -> 0x010302
; riffle compile
; expect: .16b

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

@alloc_ec595fc0e82ef92fc59bd74f68296eae = private unnamed_addr constant [73 x i8] c"assertion failed: 0 < pointee_size && pointee_size <= isize::MAX as usize", align 1
@alloc_836fcb856b4413b3ad62d395df8eaf07 = private unnamed_addr constant [81 x i8] c"/rustc/4a4ef493e3a1488c6e321570238084b38948f6db/library/core/src/ptr/non_null.rs\00", align 1
@alloc_c5d25571dcca9f283d92ac2650512107 = private unnamed_addr constant <{ ptr, [16 x i8] }> <{ ptr @alloc_836fcb856b4413b3ad62d395df8eaf07, [16 x i8] c"P\00\00\00\00\00\00\00\BA\03\00\00 \00\00\00" }>, align 8

; k::total::{{closure}}
define internal noundef i32 @"_ZN1k5total28_$u7b$$u7b$closure$u7d$$u7d$17hc3633b1eb976e4eeE"(ptr noalias noundef nonnull align 1 %_1, ptr noalias noundef readonly align 1 captures(address, read_provenance) dereferenceable(1) %_2) unnamed_addr #0 {
start:
  %v = load i8, ptr %_2, align 1, !noundef !2
  %_0 = zext i8 %v to i32
  ret i32 %_0
}

; core::iter::adapters::map::map_fold::{{closure}}
define internal noundef i32 @"_ZN4core4iter8adapters3map8map_fold28_$u7b$$u7b$closure$u7d$$u7d$17he129ca967f5527afE"(ptr noalias noundef nonnull align 1 %_1, i32 noundef %acc, ptr noalias noundef readonly align 1 captures(address, read_provenance) dereferenceable(1) %elt) unnamed_addr #0 personality ptr @rust_eh_personality {
start:
  %0 = alloca [16 x i8], align 8
  %_10 = alloca [1 x i8], align 1
  store i8 1, ptr %_10, align 1
; invoke k::total::{{closure}}
  %_7 = invoke noundef i32 @"_ZN1k5total28_$u7b$$u7b$closure$u7d$$u7d$17hc3633b1eb976e4eeE"(ptr noalias noundef nonnull align 1 %_1, ptr noalias noundef readonly align 1 captures(address, read_provenance) dereferenceable(1) %elt)
          to label %bb1 unwind label %cleanup

bb5:                                              ; preds = %cleanup
  %1 = load i8, ptr %_10, align 1, !range !3, !noundef !2
  %2 = trunc nuw i8 %1 to i1
  br i1 %2, label %bb4, label %bb3

cleanup:                                          ; preds = %bb1, %start
  %3 = landingpad { ptr, i32 }
          cleanup
  %4 = extractvalue { ptr, i32 } %3, 0
  %5 = extractvalue { ptr, i32 } %3, 1
  call void @llvm.lifetime.start.p0(i64 16, ptr %0)
  store ptr %4, ptr %0, align 8
  %6 = getelementptr inbounds i8, ptr %0, i64 8
  store i32 %5, ptr %6, align 8
  br label %bb5

bb1:                                              ; preds = %start
  store i8 0, ptr %_10, align 1
; invoke <u32 as core::iter::traits::accum::Sum>::sum::{{closure}}
  %_0 = invoke noundef i32 @"_ZN54_$LT$u32$u20$as$u20$core..iter..traits..accum..Sum$GT$3sum28_$u7b$$u7b$closure$u7d$$u7d$17hbe698794e29e472eE"(ptr noalias noundef nonnull align 1 %_1, i32 noundef %acc, i32 noundef %_7)
          to label %bb2 unwind label %cleanup

bb2:                                              ; preds = %bb1
  ret i32 %_0

bb3:                                              ; preds = %bb4, %bb5
  %7 = load ptr, ptr %0, align 8, !noundef !2
  %8 = getelementptr inbounds i8, ptr %0, i64 8
  %9 = load i32, ptr %8, align 8, !noundef !2
  call void @llvm.lifetime.end.p0(i64 16, ptr %0)
  %10 = insertvalue { ptr, i32 } poison, ptr %7, 0
  %11 = insertvalue { ptr, i32 } %10, i32 %9, 1
  resume { ptr, i32 } %11

bb4:                                              ; preds = %bb5
  br label %bb3
}

; <u32 as core::iter::traits::accum::Sum>::sum::{{closure}}
define internal noundef i32 @"_ZN54_$LT$u32$u20$as$u20$core..iter..traits..accum..Sum$GT$3sum28_$u7b$$u7b$closure$u7d$$u7d$17hbe698794e29e472eE"(ptr noalias noundef nonnull align 1 %_1, i32 noundef %a, i32 noundef %b) unnamed_addr #0 {
start:
  %_4.0 = add i32 %a, %b
  %_4.1 = icmp ult i32 %_4.0, %a
  ret i32 %_4.0
}

; <core::slice::iter::Iter<T> as core::iter::traits::iterator::Iterator>::fold
define internal noundef i32 @"_ZN91_$LT$core..slice..iter..Iter$LT$T$GT$$u20$as$u20$core..iter..traits..iterator..Iterator$GT$4fold17hb1f1cc2c5bf3ddf1E"(ptr noundef nonnull %self.0, ptr noundef %self.1, i32 noundef %init) unnamed_addr #0 personality ptr @rust_eh_personality {
start:
  %0 = alloca [16 x i8], align 8
  %_32 = alloca [1 x i8], align 1
  %_31 = alloca [1 x i8], align 1
  %len = alloca [8 x i8], align 8
  %i = alloca [8 x i8], align 8
  %acc = alloca [4 x i8], align 4
  %_4 = alloca [1 x i8], align 1
  %_0 = alloca [4 x i8], align 4
  %f = alloca [0 x i8], align 1
  call void @llvm.lifetime.start.p0(i64 1, ptr %_4)
  br label %bb2

bb2:                                              ; preds = %start
  %1 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %1)
  %2 = icmp ne ptr %self.0, null
  call void @llvm.assume(i1 %2)
  %3 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %3)
  %4 = icmp eq ptr %self.0, %self.1
  %5 = zext i1 %4 to i8
  store i8 %5, ptr %_4, align 1
  br label %bb3

bb3:                                              ; preds = %bb2
  %6 = load i8, ptr %_4, align 1, !range !3, !noundef !2
  %7 = trunc nuw i8 %6 to i1
  br i1 %7, label %bb4, label %bb5

bb5:                                              ; preds = %bb3
  call void @llvm.lifetime.end.p0(i64 1, ptr %_4)
  call void @llvm.lifetime.start.p0(i64 4, ptr %acc)
  store i8 0, ptr %_32, align 1
  store i8 1, ptr %_31, align 1
  store i32 %init, ptr %acc, align 4
  store i64 0, ptr %i, align 8
  br label %bb7

bb4:                                              ; preds = %bb3
  store i8 0, ptr %_32, align 1
  store i32 %init, ptr %_0, align 4
  call void @llvm.lifetime.end.p0(i64 1, ptr %_4)
  br label %bb13

bb7:                                              ; preds = %bb5
  %8 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %8)
  %9 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %9)
  %10 = icmp ne ptr %self.0, null
  call void @llvm.assume(i1 %10)
  %11 = icmp ne ptr %self.1, null
  call void @llvm.assume(i1 %11)
  br label %bb23

bb23:                                             ; preds = %bb7
  br label %bb24

bb24:                                             ; preds = %bb23
  br label %bb25

bb25:                                             ; preds = %bb24
  %12 = ptrtoint ptr %self.1 to i64
  %13 = ptrtoint ptr %self.0 to i64
  %14 = sub nuw i64 %12, %13
  %15 = udiv exact i64 %14, 1
  store i64 %15, ptr %len, align 8
  br label %bb8

bb26:                                             ; No predecessors!
; invoke core::panicking::panic
  invoke void @_ZN4core9panicking5panic17hb3723f6d9d1bb147E(ptr noalias noundef nonnull readonly align 1 captures(address, read_provenance) @alloc_ec595fc0e82ef92fc59bd74f68296eae, i64 noundef 73, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24) @alloc_c5d25571dcca9f283d92ac2650512107) #7
          to label %unreachable unwind label %cleanup

bb17:                                             ; preds = %cleanup
  %16 = load i8, ptr %_31, align 1, !range !3, !noundef !2
  %17 = trunc nuw i8 %16 to i1
  br i1 %17, label %bb16, label %bb14

cleanup:                                          ; preds = %bb9, %bb26
  %18 = landingpad { ptr, i32 }
          cleanup
  %19 = extractvalue { ptr, i32 } %18, 0
  %20 = extractvalue { ptr, i32 } %18, 1
  call void @llvm.lifetime.start.p0(i64 16, ptr %0)
  store ptr %19, ptr %0, align 8
  %21 = getelementptr inbounds i8, ptr %0, i64 8
  store i32 %20, ptr %21, align 8
  br label %bb17

unreachable:                                      ; preds = %bb26
  unreachable

bb8:                                              ; preds = %bb25
  br label %bb9

bb9:                                              ; preds = %bb12, %bb8
  store i8 0, ptr %_31, align 1
  %_21 = load i32, ptr %acc, align 4, !noundef !2
  %count = load i64, ptr %i, align 8, !noundef !2
  %22 = icmp ne ptr %self.0, null
  call void @llvm.assume(i1 %22)
  %_46 = getelementptr inbounds nuw i8, ptr %self.0, i64 %count
  %23 = icmp ne ptr %_46, null
  call void @llvm.assume(i1 %23)
; invoke core::iter::adapters::map::map_fold::{{closure}}
  %_18 = invoke noundef i32 @"_ZN4core4iter8adapters3map8map_fold28_$u7b$$u7b$closure$u7d$$u7d$17he129ca967f5527afE"(ptr noalias noundef nonnull align 1 %f, i32 noundef %_21, ptr noalias noundef readonly align 1 captures(address, read_provenance) dereferenceable(1) %_46)
          to label %bb10 unwind label %cleanup

bb10:                                             ; preds = %bb9
  store i32 %_18, ptr %acc, align 4
  br label %bb28

bb28:                                             ; preds = %bb10
  %24 = load i64, ptr %i, align 8, !noundef !2
  %_27 = add nuw i64 %24, 1
  store i64 %_27, ptr %i, align 8
  %_29 = load i64, ptr %i, align 8, !noundef !2
  %_30 = load i64, ptr %len, align 8, !noundef !2
  %_28 = icmp eq i64 %_29, %_30
  br i1 %_28, label %bb11, label %bb12

bb12:                                             ; preds = %bb28
  br label %bb9

bb11:                                             ; preds = %bb28
  %25 = load i32, ptr %acc, align 4, !noundef !2
  store i32 %25, ptr %_0, align 4
  call void @llvm.lifetime.end.p0(i64 4, ptr %acc)
  br label %bb13

bb13:                                             ; preds = %bb4, %bb11
  %26 = load i32, ptr %_0, align 4, !noundef !2
  ret i32 %26

bb14:                                             ; preds = %bb16, %bb17
  br label %bb19

bb16:                                             ; preds = %bb17
  br label %bb14

bb19:                                             ; preds = %bb14
  %27 = load i8, ptr %_32, align 1, !range !3, !noundef !2
  %28 = trunc nuw i8 %27 to i1
  br i1 %28, label %bb18, label %bb15

bb15:                                             ; preds = %bb18, %bb19
  %29 = load ptr, ptr %0, align 8, !noundef !2
  %30 = getelementptr inbounds i8, ptr %0, i64 8
  %31 = load i32, ptr %30, align 8, !noundef !2
  call void @llvm.lifetime.end.p0(i64 16, ptr %0)
  %32 = insertvalue { ptr, i32 } poison, ptr %29, 0
  %33 = insertvalue { ptr, i32 } %32, i32 %31, 1
  resume { ptr, i32 } %33

bb18:                                             ; preds = %bb19
  br label %bb15

bb1:                                              ; No predecessors!
  unreachable

bb6:                                              ; No predecessors!
  unreachable

bb21:                                             ; No predecessors!
  unreachable

bb22:                                             ; No predecessors!
  unreachable

bb27:                                             ; No predecessors!
  unreachable
}

define i24 @rotate(i24 %0) unnamed_addr #1 {
start:
  %_0 = alloca [4 x i8], align 1
  %1 = alloca [4 x i8], align 4
  %pixel = alloca [3 x i8], align 1
  call void @llvm.lifetime.start.p0(i64 4, ptr %1)
  store i24 %0, ptr %1, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 1 %pixel, ptr align 4 %1, i64 3, i1 false)
  call void @llvm.lifetime.end.p0(i64 4, ptr %1)
  %2 = getelementptr inbounds nuw i8, ptr %pixel, i64 1
  %_2 = load i8, ptr %2, align 1, !noundef !2
  %3 = getelementptr inbounds nuw i8, ptr %pixel, i64 2
  %_3 = load i8, ptr %3, align 1, !noundef !2
  %4 = getelementptr inbounds nuw i8, ptr %pixel, i64 0
  %_4 = load i8, ptr %4, align 1, !noundef !2
  %5 = getelementptr inbounds nuw i8, ptr %_0, i64 0
  store i8 %_2, ptr %5, align 1
  %6 = getelementptr inbounds nuw i8, ptr %_0, i64 1
  store i8 %_3, ptr %6, align 1
  %7 = getelementptr inbounds nuw i8, ptr %_0, i64 2
  store i8 %_4, ptr %7, align 1
  %8 = load i24, ptr %_0, align 1
  ret i24 %8
}

define noundef i32 @total(ptr noalias noundef nonnull readonly align 1 captures(address, read_provenance) %values.0, i64 noundef range(i64 0, -9223372036854775808) %values.1) unnamed_addr #1 {
start:
  %0 = icmp ne ptr %values.0, null
  call void @llvm.assume(i1 %0)
  %_6 = getelementptr inbounds nuw i8, ptr %values.0, i64 %values.1
; call <core::slice::iter::Iter<T> as core::iter::traits::iterator::Iterator>::fold
  %_0 = call noundef i32 @"_ZN91_$LT$core..slice..iter..Iter$LT$T$GT$$u20$as$u20$core..iter..traits..iterator..Iterator$GT$4fold17hb1f1cc2c5bf3ddf1E"(ptr noundef nonnull %values.0, ptr noundef %_6, i32 noundef 0) #8
  ret i32 %_0
}

declare i32 @rust_eh_personality(...) unnamed_addr #2

declare void @llvm.lifetime.start.p0(i64 immarg, ptr captures(none)) #3

declare void @llvm.lifetime.end.p0(i64 immarg, ptr captures(none)) #3

declare void @llvm.assume(i1 noundef) #4

; core::panicking::panic
declare void @_ZN4core9panicking5panic17hb3723f6d9d1bb147E(ptr noalias noundef nonnull readonly align 1 captures(address, read_provenance), i64 noundef, ptr noalias noundef readonly align 8 captures(address, read_provenance) dereferenceable(24)) unnamed_addr #5

declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #6

attributes #0 = { inlinehint uwtable "frame-pointer"="non-leaf" "probe-stack"="inline-asm" "target-cpu"="generic" "target-features"="+v8a,+outline-atomics" }
attributes #1 = { uwtable "frame-pointer"="non-leaf" "probe-stack"="inline-asm" "target-cpu"="generic" "target-features"="+v8a,+outline-atomics" }
attributes #2 = { "target-cpu"="generic" }
attributes #3 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }
attributes #5 = { cold noinline noreturn uwtable "frame-pointer"="non-leaf" "probe-stack"="inline-asm" "target-cpu"="generic" "target-features"="+v8a,+outline-atomics" }
attributes #6 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #7 = { noreturn }
attributes #8 = { inlinehint }

!llvm.module.flags = !{!0}
!llvm.ident = !{!1}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{!"rustc version 1.94.0 (4a4ef493e 2026-03-02)"}
!2 = !{}
!3 = !{i8 0, i8 2}
