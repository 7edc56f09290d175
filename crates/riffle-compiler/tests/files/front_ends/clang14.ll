; Unoptimised output of clang 14: typed pointers, and a thread-local without `llvm.threadlocal.address`.
; call: gray(u8[255, 255, 255, 0, 100, 0], u8[0, 0], 2) -> void, %1 = [255, 58]
; call: word(u8[1, 1, 0, 0]) -> 258
; riffle check
; riffle compile
; expect: ld3

target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"

%struct.pixel = type { i8, i8, i8 }

@weights = internal constant [3 x i16] [i16 77, i16 150, i16 29], align 2
@calls = dso_local thread_local global i32 0, align 4

define dso_local void @gray(%struct.pixel* noalias noundef %0, i8* noalias noundef %1, i32 noundef %2) #0 {
  %4 = alloca %struct.pixel*, align 8
  %5 = alloca i8*, align 8
  %6 = alloca i32, align 4
  %7 = alloca i32, align 4
  store %struct.pixel* %0, %struct.pixel** %4, align 8, !tbaa !10
  store i8* %1, i8** %5, align 8, !tbaa !10
  store i32 %2, i32* %6, align 4, !tbaa !14
  %8 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %8) #3
  store i32 0, i32* %7, align 4, !tbaa !14
  br label %9

9:                                                ; preds = %54, %3
  %10 = load i32, i32* %7, align 4, !tbaa !14
  %11 = load i32, i32* %6, align 4, !tbaa !14
  %12 = icmp slt i32 %10, %11
  br i1 %12, label %15, label %13

13:                                               ; preds = %9
  %14 = bitcast i32* %7 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %14) #3
  br label %57

15:                                               ; preds = %9
  %16 = load %struct.pixel*, %struct.pixel** %4, align 8, !tbaa !10
  %17 = load i32, i32* %7, align 4, !tbaa !14
  %18 = sext i32 %17 to i64
  %19 = getelementptr inbounds %struct.pixel, %struct.pixel* %16, i64 %18
  %20 = getelementptr inbounds %struct.pixel, %struct.pixel* %19, i32 0, i32 0
  %21 = load i8, i8* %20, align 1, !tbaa !16
  %22 = zext i8 %21 to i32
  %23 = load i16, i16* getelementptr inbounds ([3 x i16], [3 x i16]* @weights, i64 0, i64 0), align 2, !tbaa !18
  %24 = sext i16 %23 to i32
  %25 = mul nsw i32 %22, %24
  %26 = load %struct.pixel*, %struct.pixel** %4, align 8, !tbaa !10
  %27 = load i32, i32* %7, align 4, !tbaa !14
  %28 = sext i32 %27 to i64
  %29 = getelementptr inbounds %struct.pixel, %struct.pixel* %26, i64 %28
  %30 = getelementptr inbounds %struct.pixel, %struct.pixel* %29, i32 0, i32 1
  %31 = load i8, i8* %30, align 1, !tbaa !20
  %32 = zext i8 %31 to i32
  %33 = load i16, i16* getelementptr inbounds ([3 x i16], [3 x i16]* @weights, i64 0, i64 1), align 2, !tbaa !18
  %34 = sext i16 %33 to i32
  %35 = mul nsw i32 %32, %34
  %36 = add nsw i32 %25, %35
  %37 = load %struct.pixel*, %struct.pixel** %4, align 8, !tbaa !10
  %38 = load i32, i32* %7, align 4, !tbaa !14
  %39 = sext i32 %38 to i64
  %40 = getelementptr inbounds %struct.pixel, %struct.pixel* %37, i64 %39
  %41 = getelementptr inbounds %struct.pixel, %struct.pixel* %40, i32 0, i32 2
  %42 = load i8, i8* %41, align 1, !tbaa !21
  %43 = zext i8 %42 to i32
  %44 = load i16, i16* getelementptr inbounds ([3 x i16], [3 x i16]* @weights, i64 0, i64 2), align 2, !tbaa !18
  %45 = sext i16 %44 to i32
  %46 = mul nsw i32 %43, %45
  %47 = add nsw i32 %36, %46
  %48 = ashr i32 %47, 8
  %49 = trunc i32 %48 to i8
  %50 = load i8*, i8** %5, align 8, !tbaa !10
  %51 = load i32, i32* %7, align 4, !tbaa !14
  %52 = sext i32 %51 to i64
  %53 = getelementptr inbounds i8, i8* %50, i64 %52
  store i8 %49, i8* %53, align 1, !tbaa !22
  br label %54

54:                                               ; preds = %15
  %55 = load i32, i32* %7, align 4, !tbaa !14
  %56 = add nsw i32 %55, 1
  store i32 %56, i32* %7, align 4, !tbaa !14
  br label %9, !llvm.loop !23

57:                                               ; preds = %13
  ret void
}

declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

define dso_local i32 @word(i8* noundef %0) #0 {
  %2 = alloca i8*, align 8
  %3 = alloca i32, align 4
  store i8* %0, i8** %2, align 8, !tbaa !10
  %4 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.start.p0i8(i64 4, i8* %4) #3
  %5 = bitcast i32* %3 to i8*
  %6 = load i8*, i8** %2, align 8, !tbaa !10
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 4 %5, i8* align 1 %6, i64 4, i1 false)
  %7 = load i32, i32* %3, align 4, !tbaa !14
  %8 = load i32, i32* @calls, align 4, !tbaa !14
  %9 = add nsw i32 %8, 1
  store i32 %9, i32* @calls, align 4, !tbaa !14
  %10 = add nsw i32 %7, %9
  %11 = bitcast i32* %3 to i8*
  call void @llvm.lifetime.end.p0i8(i64 4, i8* %11) #3
  ret i32 %10
}

declare void @llvm.memcpy.p0i8.p0i8.i64(i8* noalias nocapture writeonly, i8* noalias nocapture readonly, i64, i1 immarg) #2

attributes #0 = { nounwind uwtable "frame-pointer"="non-leaf" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="generic" "target-features"="+neon,+outline-atomics,+v8a" }
attributes #1 = { argmemonly nofree nosync nounwind willreturn }
attributes #2 = { argmemonly nofree nounwind willreturn }
attributes #3 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3, !4, !5, !6, !7, !8}
!llvm.ident = !{!9}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 1, !"branch-target-enforcement", i32 0}
!2 = !{i32 1, !"sign-return-address", i32 0}
!3 = !{i32 1, !"sign-return-address-all", i32 0}
!4 = !{i32 1, !"sign-return-address-with-bkey", i32 0}
!5 = !{i32 7, !"PIC Level", i32 2}
!6 = !{i32 7, !"PIE Level", i32 2}
!7 = !{i32 7, !"uwtable", i32 1}
!8 = !{i32 7, !"frame-pointer", i32 1}
!9 = !{!"Debian clang version 14.0.6"}
!10 = !{!11, !11, i64 0}
!11 = !{!"any pointer", !12, i64 0}
!12 = !{!"omnipotent char", !13, i64 0}
!13 = !{!"Simple C/C++ TBAA"}
!14 = !{!15, !15, i64 0}
!15 = !{!"int", !12, i64 0}
!16 = !{!17, !12, i64 0}
!17 = !{!"pixel", !12, i64 0, !12, i64 1, !12, i64 2}
!18 = !{!19, !19, i64 0}
!19 = !{!"short", !12, i64 0}
!20 = !{!17, !12, i64 1}
!21 = !{!17, !12, i64 2}
!22 = !{!12, !12, i64 0}
!23 = distinct !{!23, !24}
!24 = !{!"llvm.loop.mustprogress"}
