; Tiles of a matrix product: floats stay in vectors past the loop, and bytes make dot products.
; riffle compile --cpu neoverse-n1
; expect: sdot
; riffle compile --cpu neoverse-n1 --emit ir
; expect: @floats
; expect: store <8 x float>
; expect: @bytes
; riffle check
; call: floats([1.0, 2.0, 0.0, 0.0], [1.0, 2.0, 3.0, 4.0], [9.0; 8], 1) -> void, %2 = [1, 2, 3, 4, 2, 4, 6, 8]
; call: floats([1.0; 4], [1.0; 4], [9.0; 8], 0) -> void, %2 = [0; 8]
; call: bytes([-2; 132], [3; 132], [9; 8], 33) -> void, %2 = [-198; 8]

define void @floats(ptr noalias %a, ptr noalias %b, ptr noalias %c, i64 %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old00 = phi float [ 0.0, %entry ], [ %new00, %loop ]
  %old01 = phi float [ 0.0, %entry ], [ %new01, %loop ]
  %old02 = phi float [ 0.0, %entry ], [ %new02, %loop ]
  %old03 = phi float [ 0.0, %entry ], [ %new03, %loop ]
  %old10 = phi float [ 0.0, %entry ], [ %new10, %loop ]
  %old11 = phi float [ 0.0, %entry ], [ %new11, %loop ]
  %old12 = phi float [ 0.0, %entry ], [ %new12, %loop ]
  %old13 = phi float [ 0.0, %entry ], [ %new13, %loop ]
  %a0.at = getelementptr inbounds [4 x float], ptr %a, i64 %k, i64 0
  %a0 = load float, ptr %a0.at
  %a1.at = getelementptr inbounds [4 x float], ptr %a, i64 %k, i64 1
  %a1 = load float, ptr %a1.at
  %b0.at = getelementptr inbounds [4 x float], ptr %b, i64 %k, i64 0
  %b0 = load float, ptr %b0.at
  %b1.at = getelementptr inbounds [4 x float], ptr %b, i64 %k, i64 1
  %b1 = load float, ptr %b1.at
  %b2.at = getelementptr inbounds [4 x float], ptr %b, i64 %k, i64 2
  %b2 = load float, ptr %b2.at
  %b3.at = getelementptr inbounds [4 x float], ptr %b, i64 %k, i64 3
  %b3 = load float, ptr %b3.at
  %new00 = call float @llvm.fmuladd.f32(float %a0, float %b0, float %old00)
  %new01 = call float @llvm.fmuladd.f32(float %a0, float %b1, float %old01)
  %new02 = call float @llvm.fmuladd.f32(float %a0, float %b2, float %old02)
  %new03 = call float @llvm.fmuladd.f32(float %a0, float %b3, float %old03)
  %new10 = call float @llvm.fmuladd.f32(float %a1, float %b0, float %old10)
  %new11 = call float @llvm.fmuladd.f32(float %a1, float %b1, float %old11)
  %new12 = call float @llvm.fmuladd.f32(float %a1, float %b2, float %old12)
  %new13 = call float @llvm.fmuladd.f32(float %a1, float %b3, float %old13)
  %next = add nuw nsw i64 %k, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %sum00 = phi float [ 0.0, %entry ], [ %new00, %loop ]
  %sum01 = phi float [ 0.0, %entry ], [ %new01, %loop ]
  %sum02 = phi float [ 0.0, %entry ], [ %new02, %loop ]
  %sum03 = phi float [ 0.0, %entry ], [ %new03, %loop ]
  %sum10 = phi float [ 0.0, %entry ], [ %new10, %loop ]
  %sum11 = phi float [ 0.0, %entry ], [ %new11, %loop ]
  %sum12 = phi float [ 0.0, %entry ], [ %new12, %loop ]
  %sum13 = phi float [ 0.0, %entry ], [ %new13, %loop ]
  %to00 = getelementptr inbounds float, ptr %c, i64 0
  store float %sum00, ptr %to00
  %to01 = getelementptr inbounds float, ptr %c, i64 1
  store float %sum01, ptr %to01
  %to02 = getelementptr inbounds float, ptr %c, i64 2
  store float %sum02, ptr %to02
  %to03 = getelementptr inbounds float, ptr %c, i64 3
  store float %sum03, ptr %to03
  %to10 = getelementptr inbounds float, ptr %c, i64 4
  store float %sum10, ptr %to10
  %to11 = getelementptr inbounds float, ptr %c, i64 5
  store float %sum11, ptr %to11
  %to12 = getelementptr inbounds float, ptr %c, i64 6
  store float %sum12, ptr %to12
  %to13 = getelementptr inbounds float, ptr %c, i64 7
  store float %sum13, ptr %to13
  ret void
}

define void @bytes(ptr noalias %a, ptr noalias %b, ptr noalias %c, i64 %n) {
entry:
  %any = icmp sgt i64 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old00 = phi i32 [ 0, %entry ], [ %new00, %loop ]
  %old01 = phi i32 [ 0, %entry ], [ %new01, %loop ]
  %old02 = phi i32 [ 0, %entry ], [ %new02, %loop ]
  %old03 = phi i32 [ 0, %entry ], [ %new03, %loop ]
  %old10 = phi i32 [ 0, %entry ], [ %new10, %loop ]
  %old11 = phi i32 [ 0, %entry ], [ %new11, %loop ]
  %old12 = phi i32 [ 0, %entry ], [ %new12, %loop ]
  %old13 = phi i32 [ 0, %entry ], [ %new13, %loop ]
  %a0.at = getelementptr inbounds [4 x i8], ptr %a, i64 %k, i64 0
  %a0.byte = load i8, ptr %a0.at
  %a0 = sext i8 %a0.byte to i32
  %a1.at = getelementptr inbounds [4 x i8], ptr %a, i64 %k, i64 1
  %a1.byte = load i8, ptr %a1.at
  %a1 = sext i8 %a1.byte to i32
  %b0.at = getelementptr inbounds [4 x i8], ptr %b, i64 %k, i64 0
  %b0.byte = load i8, ptr %b0.at
  %b0 = sext i8 %b0.byte to i32
  %b1.at = getelementptr inbounds [4 x i8], ptr %b, i64 %k, i64 1
  %b1.byte = load i8, ptr %b1.at
  %b1 = sext i8 %b1.byte to i32
  %b2.at = getelementptr inbounds [4 x i8], ptr %b, i64 %k, i64 2
  %b2.byte = load i8, ptr %b2.at
  %b2 = sext i8 %b2.byte to i32
  %b3.at = getelementptr inbounds [4 x i8], ptr %b, i64 %k, i64 3
  %b3.byte = load i8, ptr %b3.at
  %b3 = sext i8 %b3.byte to i32
  %product00 = mul nsw i32 %a0, %b0
  %new00 = add i32 %old00, %product00
  %product01 = mul nsw i32 %a0, %b1
  %new01 = add i32 %old01, %product01
  %product02 = mul nsw i32 %a0, %b2
  %new02 = add i32 %old02, %product02
  %product03 = mul nsw i32 %a0, %b3
  %new03 = add i32 %old03, %product03
  %product10 = mul nsw i32 %a1, %b0
  %new10 = add i32 %old10, %product10
  %product11 = mul nsw i32 %a1, %b1
  %new11 = add i32 %old11, %product11
  %product12 = mul nsw i32 %a1, %b2
  %new12 = add i32 %old12, %product12
  %product13 = mul nsw i32 %a1, %b3
  %new13 = add i32 %old13, %product13
  %next = add nuw nsw i64 %k, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %sum00 = phi i32 [ 0, %entry ], [ %new00, %loop ]
  %sum01 = phi i32 [ 0, %entry ], [ %new01, %loop ]
  %sum02 = phi i32 [ 0, %entry ], [ %new02, %loop ]
  %sum03 = phi i32 [ 0, %entry ], [ %new03, %loop ]
  %sum10 = phi i32 [ 0, %entry ], [ %new10, %loop ]
  %sum11 = phi i32 [ 0, %entry ], [ %new11, %loop ]
  %sum12 = phi i32 [ 0, %entry ], [ %new12, %loop ]
  %sum13 = phi i32 [ 0, %entry ], [ %new13, %loop ]
  %to00 = getelementptr inbounds i32, ptr %c, i64 0
  store i32 %sum00, ptr %to00
  %to01 = getelementptr inbounds i32, ptr %c, i64 1
  store i32 %sum01, ptr %to01
  %to02 = getelementptr inbounds i32, ptr %c, i64 2
  store i32 %sum02, ptr %to02
  %to03 = getelementptr inbounds i32, ptr %c, i64 3
  store i32 %sum03, ptr %to03
  %to10 = getelementptr inbounds i32, ptr %c, i64 4
  store i32 %sum10, ptr %to10
  %to11 = getelementptr inbounds i32, ptr %c, i64 5
  store i32 %sum11, ptr %to11
  %to12 = getelementptr inbounds i32, ptr %c, i64 6
  store i32 %sum12, ptr %to12
  %to13 = getelementptr inbounds i32, ptr %c, i64 7
  store i32 %sum13, ptr %to13
  ret void
}
