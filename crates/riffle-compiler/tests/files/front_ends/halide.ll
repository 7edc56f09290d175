; Halide's output for a blur, with masked accesses and NEON intrinsics.
; riffle llc
; expect: blur:
; expect: umull
; riffle opt -S
; expect: @llvm.masked.store

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64--linux-gnueabihf"

%struct.halide_filter_argument_t = type { ptr, i32, i32, %struct.halide_type_t, ptr, ptr, ptr, ptr, ptr }
%struct.halide_type_t = type { i8, i8, i16 }
%struct.halide_filter_metadata_t = type { i32, i32, ptr, ptr, ptr }

@0 = private constant [2 x ptr] zeroinitializer
@str = private constant [4 x i8] c"src\00", align 32
@1 = private constant [2 x ptr] zeroinitializer
@str.4 = private constant [5 x i8] c"blur\00", align 32
@2 = private constant [2 x %struct.halide_filter_argument_t] [%struct.halide_filter_argument_t { ptr @str, i32 1, i32 1, %struct.halide_type_t { i8 1, i8 8, i16 1 }, ptr null, ptr null, ptr null, ptr null, ptr @0 }, %struct.halide_filter_argument_t { ptr @str.4, i32 2, i32 1, %struct.halide_type_t { i8 1, i8 8, i16 1 }, ptr null, ptr null, ptr null, ptr null, ptr @1 }]
@str.5 = private constant [51 x i8] c"arm-64-linux-no_asserts-no_bounds_query-no_runtime\00", align 32
@blur_metadata_storage = private constant %struct.halide_filter_metadata_t { i32 1, i32 2, ptr @2, ptr @str.5, ptr @str.4 }

declare <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16>, <4 x i16>) #0

declare <2 x i32> @llvm.aarch64.neon.sqsub.v2i32(<2 x i32>, <2 x i32>) #0

define noundef i32 @blur(ptr noalias readonly captures(none) %src.buffer, ptr noalias readonly captures(none) %blur.buffer) local_unnamed_addr #1 {
entry:
  %host.i3 = getelementptr inbounds nuw i8, ptr %blur.buffer, i64 16
  %0 = load ptr, ptr %host.i3, align 8, !tbaa !13
  %dim.i4 = getelementptr inbounds nuw i8, ptr %blur.buffer, i64 40
  %1 = load ptr, ptr %dim.i4, align 8, !tbaa !26
  %2 = load i32, ptr %1, align 4, !tbaa !27
  %extent.i = getelementptr inbounds nuw i8, ptr %1, i64 4
  %3 = load i32, ptr %extent.i, align 4, !tbaa !29
  %host.i = getelementptr inbounds nuw i8, ptr %src.buffer, i64 16
  %4 = load ptr, ptr %host.i, align 8, !tbaa !13
  %dim.i = getelementptr inbounds nuw i8, ptr %src.buffer, i64 40
  %5 = load ptr, ptr %dim.i, align 8, !tbaa !26
  %6 = load i32, ptr %5, align 4, !tbaa !27
  %t24 = ashr i32 %3, 4
  %7 = icmp sgt i32 %t24, 0
  br i1 %7, label %"1_for_blur.s0.x.x.preheader", label %"1_end_for_blur.s0.x.x", !prof !30

"1_for_blur.s0.x.x.preheader":                    ; preds = %entry
  %t25 = sub i32 %2, %6
  %8 = zext nneg i32 %t24 to i64
  %9 = sext i32 %t25 to i64
  %invariant.gep = getelementptr i8, ptr %4, i64 %9
  br label %"1_for_blur.s0.x.x"

"1_for_blur.s0.x.x":                              ; preds = %"1_for_blur.s0.x.x.preheader", %"1_for_blur.s0.x.x"
  %indvars.iv = phi i64 [ 0, %"1_for_blur.s0.x.x.preheader" ], [ %indvars.iv.next, %"1_for_blur.s0.x.x" ]
  %10 = shl nsw i64 %indvars.iv, 4
  %gep = getelementptr i8, ptr %invariant.gep, i64 %10
  %11 = load <16 x i8>, ptr %gep, align 1, !tbaa !31
  %12 = zext <16 x i8> %11 to <16 x i16>
  %13 = getelementptr i8, ptr %gep, i64 1
  %14 = load <16 x i8>, ptr %13, align 1, !tbaa !31
  %15 = zext <16 x i8> %14 to <16 x i16>
  %16 = add nuw nsw <16 x i16> %15, %12
  %17 = getelementptr i8, ptr %gep, i64 2
  %18 = load <16 x i8>, ptr %17, align 1, !tbaa !31
  %19 = zext <16 x i8> %18 to <16 x i16>
  %20 = add nuw nsw <16 x i16> %16, %19
  %21 = shufflevector <16 x i16> %20, <16 x i16> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %22 = tail call <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16> %21, <4 x i16> splat (i16 -21845))
  %23 = shufflevector <16 x i16> %20, <16 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %24 = tail call <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16> %23, <4 x i16> splat (i16 -21845))
  %25 = shufflevector <16 x i16> %20, <16 x i16> poison, <4 x i32> <i32 8, i32 9, i32 10, i32 11>
  %26 = tail call <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16> %25, <4 x i16> splat (i16 -21845))
  %27 = shufflevector <16 x i16> %20, <16 x i16> poison, <4 x i32> <i32 12, i32 13, i32 14, i32 15>
  %28 = tail call <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16> %27, <4 x i16> splat (i16 -21845))
  %29 = shufflevector <4 x i32> %22, <4 x i32> %24, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %30 = shufflevector <4 x i32> %26, <4 x i32> %28, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %31 = shufflevector <8 x i32> %29, <8 x i32> %30, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %sum.shift = lshr <16 x i32> %31, splat (i32 17)
  %32 = trunc <16 x i32> %sum.shift to <16 x i8>
  %33 = getelementptr inbounds nuw i8, ptr %0, i64 %10
  store <16 x i8> %32, ptr %33, align 1, !tbaa !34
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %.not = icmp eq i64 %indvars.iv.next, %8
  br i1 %.not, label %"1_end_for_blur.s0.x.x", label %"1_for_blur.s0.x.x"

"1_end_for_blur.s0.x.x":                          ; preds = %"1_for_blur.s0.x.x", %entry
  %34 = and i32 %3, 15
  %.not1 = icmp eq i32 %34, 0
  br i1 %.not1, label %destructor_block, label %then_bb

then_bb:                                          ; preds = %"1_end_for_blur.s0.x.x"
  %35 = and i32 %3, -16
  %36 = add nsw i32 %35, %2
  %37 = add nsw i32 %36, 1
  %38 = insertelement <16 x i32> poison, i32 %37, i64 0
  %39 = shufflevector <16 x i32> %38, <16 x i32> poison, <16 x i32> zeroinitializer
  %40 = add nsw <16 x i32> %39, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %41 = add nsw i32 %3, %2
  %42 = insertelement <16 x i32> poison, i32 %41, i64 0
  %43 = shufflevector <16 x i32> %42, <16 x i32> poison, <16 x i32> zeroinitializer
  %t20 = icmp sle <16 x i32> %40, %43
  %t23 = sub nsw i32 %36, %6
  %44 = insertelement <2 x i32> poison, i32 %41, i64 0
  %45 = insertelement <2 x i32> poison, i32 %37, i64 0
  %46 = tail call <2 x i32> @llvm.aarch64.neon.sqsub.v2i32(<2 x i32> %44, <2 x i32> %45)
  %a1 = extractelement <2 x i32> %46, i64 0
  %47 = tail call i32 @llvm.smax.i32(i32 %a1, i32 -128)
  %48 = tail call i32 @llvm.smin.i32(i32 %47, i32 127)
  %49 = trunc nsw i32 %48 to i8
  %50 = insertelement <16 x i8> poison, i8 %49, i64 0
  %51 = shufflevector <16 x i8> %50, <16 x i8> poison, <16 x i32> zeroinitializer
  %52 = icmp sgt <16 x i8> %51, <i8 -1, i8 0, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8, i8 9, i8 10, i8 11, i8 12, i8 13, i8 14>
  %53 = sext i32 %t23 to i64
  %54 = getelementptr i8, ptr %4, i64 %53
  %55 = tail call <16 x i8> @llvm.masked.load.v16i8.p0(ptr %54, i32 1, <16 x i1> %t20, <16 x i8> poison), !tbaa !31
  %56 = zext <16 x i8> %55 to <16 x i16>
  %57 = getelementptr i8, ptr %54, i64 1
  %58 = tail call <16 x i8> @llvm.masked.load.v16i8.p0(ptr %57, i32 1, <16 x i1> %t20, <16 x i8> poison), !tbaa !31
  %59 = zext <16 x i8> %58 to <16 x i16>
  %60 = add nuw nsw <16 x i16> %59, %56
  %61 = getelementptr i8, ptr %54, i64 2
  %62 = tail call <16 x i8> @llvm.masked.load.v16i8.p0(ptr %61, i32 1, <16 x i1> %t20, <16 x i8> poison), !tbaa !31
  %63 = zext <16 x i8> %62 to <16 x i16>
  %64 = add nuw nsw <16 x i16> %60, %63
  %65 = shufflevector <16 x i16> %64, <16 x i16> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %66 = tail call <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16> %65, <4 x i16> splat (i16 -21845))
  %67 = shufflevector <16 x i16> %64, <16 x i16> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %68 = tail call <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16> %67, <4 x i16> splat (i16 -21845))
  %69 = shufflevector <16 x i16> %64, <16 x i16> poison, <4 x i32> <i32 8, i32 9, i32 10, i32 11>
  %70 = tail call <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16> %69, <4 x i16> splat (i16 -21845))
  %71 = shufflevector <16 x i16> %64, <16 x i16> poison, <4 x i32> <i32 12, i32 13, i32 14, i32 15>
  %72 = tail call <4 x i32> @llvm.aarch64.neon.umull.v4i32(<4 x i16> %71, <4 x i16> splat (i16 -21845))
  %73 = shufflevector <4 x i32> %66, <4 x i32> %68, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %74 = shufflevector <4 x i32> %70, <4 x i32> %72, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %75 = shufflevector <8 x i32> %73, <8 x i32> %74, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %sum.shift2 = lshr <16 x i32> %75, splat (i32 17)
  %76 = trunc <16 x i32> %sum.shift2 to <16 x i8>
  %77 = sext i32 %t24 to i64
  %78 = shl nsw i64 %77, 4
  %79 = getelementptr inbounds i8, ptr %0, i64 %78
  tail call void @llvm.masked.store.v16i8.p0(<16 x i8> %76, ptr %79, i32 1, <16 x i1> %52), !tbaa !34
  br label %destructor_block

destructor_block:                                 ; preds = %"1_end_for_blur.s0.x.x", %then_bb
  ret i32 0
}

define noundef i32 @blur_argv(ptr readonly captures(none) %0) local_unnamed_addr #2 {
entry:
  %1 = load ptr, ptr %0, align 8
  %2 = getelementptr i8, ptr %0, i64 8
  %3 = load ptr, ptr %2, align 8
  %4 = tail call i32 @blur(ptr %1, ptr %3) #7
  ret i32 0
}

define noundef nonnull ptr @blur_metadata() local_unnamed_addr #3 {
entry:
  ret ptr @blur_metadata_storage
}

declare <16 x i8> @llvm.masked.load.v16i8.p0(ptr captures(none), i32 immarg, <16 x i1>, <16 x i8>) #4

declare void @llvm.masked.store.v16i8.p0(<16 x i8>, ptr captures(none), i32 immarg, <16 x i1>) #5

declare i32 @llvm.smin.i32(i32, i32) #6

declare i32 @llvm.smax.i32(i32, i32) #6

attributes #0 = { mustprogress nocallback nofree nosync nounwind willreturn memory(none) "memory(none)" "reciprocal-estimates"="none" "target-cpu"="generic" "target-features" "tune-cpu"="generic" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind memory(readwrite, inaccessiblemem: none) "no-jump-tables"="true" "reciprocal-estimates"="none" "target-cpu"="generic" "target-features" "tune-cpu"="generic" }
attributes #2 = { mustprogress nofree norecurse nosync nounwind memory(readwrite, inaccessiblemem: none) "reciprocal-estimates"="none" "target-cpu"="generic" "target-features" "tune-cpu"="generic" }
attributes #3 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) "reciprocal-estimates"="none" "target-cpu"="generic" "target-features" "tune-cpu"="generic" }
attributes #4 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: read) "reciprocal-estimates"="none" "target-cpu"="generic" "target-features" "tune-cpu"="generic" }
attributes #5 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: write) "reciprocal-estimates"="none" "target-cpu"="generic" "target-features" "tune-cpu"="generic" }
attributes #6 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #7 = { noinline }

!llvm.module.flags = !{!0, !1, !2, !3, !4, !5, !6, !7, !8, !9, !10, !11}
!llvm.ident = !{!12, !12, !12, !12, !12, !12}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 1}
!2 = !{i32 7, !"frame-pointer", i32 2}
!3 = !{i32 2, !"halide_enable_backtraces", i32 0}
!4 = !{i32 2, !"halide_use_soft_float_abi", i32 0}
!5 = !{i32 2, !"halide_mcpu_target", !"generic"}
!6 = !{i32 2, !"halide_mcpu_tune", !"generic"}
!7 = !{i32 2, !"halide_mattrs", !""}
!8 = !{i32 2, !"halide_mabi", !""}
!9 = !{i32 2, !"halide_use_pic", i32 1}
!10 = !{i32 2, !"halide_use_large_code_model", i32 0}
!11 = !{i32 2, !"halide_per_instruction_fast_math_flags", i32 0}
!12 = !{!"clang version 21.1.1 (https://github.com/llvm/llvm-project.git 5a86dc996c26299de63effc927075dcbfb924167)"}
!13 = !{!14, !20, i64 16}
!14 = !{!"_ZTS15halide_buffer_t", !15, i64 0, !18, i64 8, !20, i64 16, !15, i64 24, !21, i64 32, !24, i64 36, !25, i64 40, !19, i64 48}
!15 = !{!"long", !16, i64 0}
!16 = !{!"omnipotent char", !17, i64 0}
!17 = !{!"Simple C++ TBAA"}
!18 = !{!"p1 _ZTS25halide_device_interface_t", !19, i64 0}
!19 = !{!"any pointer", !16, i64 0}
!20 = !{!"p1 omnipotent char", !19, i64 0}
!21 = !{!"_ZTS13halide_type_t", !22, i64 0, !16, i64 1, !23, i64 2}
!22 = !{!"_ZTS18halide_type_code_t", !16, i64 0}
!23 = !{!"short", !16, i64 0}
!24 = !{!"int", !16, i64 0}
!25 = !{!"p1 _ZTS18halide_dimension_t", !19, i64 0}
!26 = !{!14, !25, i64 40}
!27 = !{!28, !24, i64 0}
!28 = !{!"_ZTS18halide_dimension_t", !24, i64 0, !24, i64 4, !24, i64 8, !24, i64 12}
!29 = !{!28, !24, i64 4}
!30 = !{!"branch_weights", i32 1073741824, i32 0}
!31 = !{!32, !32, i64 0}
!32 = !{!"src", !33, i64 0}
!33 = !{!"Halide buffer"}
!34 = !{!35, !35, i64 0}
!35 = !{!"blur", !33, i64 0}
