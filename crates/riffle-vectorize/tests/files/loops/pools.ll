; Taps that lie side by side are loaded as one vector, and multiplied by element.
; riffle compile -O3 --cpu neoverse-n1 --emit asm
; expect: side_by_side:
; expect: .s[3]
; expect: overwritten:
; riffle opt -passes=loop-vectorize -S
; expect: @side_by_side
; expect: load <4 x i32>, ptr %taps
; expect: @overwritten
; reject: load <4 x i32>, ptr %changed
; reject: load <3 x i32>, ptr %changed
; reject: load <4 x i32>, ptr %apart
; reject: load <3 x i32>, ptr %apart
; riffle check
; call: side_by_side([0; 20], [1; 23], [1, 10, 100, 1000], 20) -> void, %0 = [1111; 20]
; call: overwritten([0; 20], [1; 23], [1, 10, 100, 1000], 20) -> void, %0 = [1111; 20], %2 = [1, 7, 100, 1000]
; call: with_gaps([0; 20], [1; 23], [1, 2, 10, 3, 100, 4, 1000], 20) -> void, %0 = [1111; 20]

define void @side_by_side(ptr noalias %out, ptr noalias %in, ptr noalias %taps, i64 %n) {
entry:
  %tap0 = load i32, ptr %taps
  %place1 = getelementptr inbounds i32, ptr %taps, i64 1
  %tap1 = load i32, ptr %place1
  %place2 = getelementptr inbounds i32, ptr %taps, i64 2
  %tap2 = load i32, ptr %place2
  %place3 = getelementptr inbounds i32, ptr %taps, i64 3
  %tap3 = load i32, ptr %place3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at0 = getelementptr inbounds i32, ptr %in, i64 %i
  %x0 = load i32, ptr %at0
  %sum0 = mul i32 %x0, %tap0
  %at1 = getelementptr inbounds i32, ptr %at0, i64 1
  %x1 = load i32, ptr %at1
  %term1 = mul i32 %x1, %tap1
  %sum1 = add i32 %sum0, %term1
  %at2 = getelementptr inbounds i32, ptr %at0, i64 2
  %x2 = load i32, ptr %at2
  %term2 = mul i32 %x2, %tap2
  %sum2 = add i32 %sum1, %term2
  %at3 = getelementptr inbounds i32, ptr %at0, i64 3
  %x3 = load i32, ptr %at3
  %term3 = mul i32 %x3, %tap3
  %sum3 = add i32 %sum2, %term3
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %sum3, ptr %to
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A vector load in front of the loop would see the new tap.
define void @overwritten(ptr noalias %out, ptr noalias %in, ptr noalias %changed, i64 %n) {
entry:
  %tap0 = load i32, ptr %changed
  %place1 = getelementptr inbounds i32, ptr %changed, i64 1
  %tap1 = load i32, ptr %place1
  %place2 = getelementptr inbounds i32, ptr %changed, i64 2
  %tap2 = load i32, ptr %place2
  %place3 = getelementptr inbounds i32, ptr %changed, i64 3
  %tap3 = load i32, ptr %place3
  store i32 7, ptr %place1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at0 = getelementptr inbounds i32, ptr %in, i64 %i
  %x0 = load i32, ptr %at0
  %sum0 = mul i32 %x0, %tap0
  %at1 = getelementptr inbounds i32, ptr %at0, i64 1
  %x1 = load i32, ptr %at1
  %term1 = mul i32 %x1, %tap1
  %sum1 = add i32 %sum0, %term1
  %at2 = getelementptr inbounds i32, ptr %at0, i64 2
  %x2 = load i32, ptr %at2
  %term2 = mul i32 %x2, %tap2
  %sum2 = add i32 %sum1, %term2
  %at3 = getelementptr inbounds i32, ptr %at0, i64 3
  %x3 = load i32, ptr %at3
  %term3 = mul i32 %x3, %tap3
  %sum3 = add i32 %sum2, %term3
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %sum3, ptr %to
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define void @with_gaps(ptr noalias %out, ptr noalias %in, ptr noalias %apart, i64 %n) {
entry:
  %tap0 = load i32, ptr %apart
  %place1 = getelementptr inbounds i32, ptr %apart, i64 2
  %tap1 = load i32, ptr %place1
  %place2 = getelementptr inbounds i32, ptr %apart, i64 4
  %tap2 = load i32, ptr %place2
  %place3 = getelementptr inbounds i32, ptr %apart, i64 6
  %tap3 = load i32, ptr %place3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at0 = getelementptr inbounds i32, ptr %in, i64 %i
  %x0 = load i32, ptr %at0
  %sum0 = mul i32 %x0, %tap0
  %at1 = getelementptr inbounds i32, ptr %at0, i64 1
  %x1 = load i32, ptr %at1
  %term1 = mul i32 %x1, %tap1
  %sum1 = add i32 %sum0, %term1
  %at2 = getelementptr inbounds i32, ptr %at0, i64 2
  %x2 = load i32, ptr %at2
  %term2 = mul i32 %x2, %tap2
  %sum2 = add i32 %sum1, %term2
  %at3 = getelementptr inbounds i32, ptr %at0, i64 3
  %x3 = load i32, ptr %at3
  %term3 = mul i32 %x3, %tap3
  %sum3 = add i32 %sum2, %term3
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %sum3, ptr %to
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
